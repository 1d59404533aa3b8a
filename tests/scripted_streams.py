"""The events in which each API would stream a plain body."""

import json

PIECE_CHARS = 4
DONE = b"data: [DONE]\n\n"


def event(data, name=None):
    head = f"event: {name}\n" if name else ""
    text = json.dumps(data, ensure_ascii=False)
    return f"{head}data: {text}\n\n".encode(errors="backslashreplace")


def line(data):
    return json.dumps(data).encode() + b"\n"


def events_of(body, request):
    """None for a body that is not a usual reply, which is then sent as it is."""
    match body:
        case {"error": _}:
            return None
        case {"choices": [{"message": {"content": str()}, "finish_reason": str()}]}:
            return chat_events(body, request.get("stream_options", {}).get("include_usage"))
        case {"type": "message", "content": list()}:
            return claude_events(body)
        case {"done": bool()}:
            return ollama_events(body)
    return None


def pieces(text):
    """Token-sized, except that a huge text comes in about a hundred."""
    size = max(PIECE_CHARS, len(text) // 100)
    return [text[start : start + size] for start in range(0, len(text), size)]


def chat_events(body, with_usage=True):
    [choice] = body["choices"]
    shared = {name: body[name] for name in body if name not in ("choices", "usage")}
    shared["object"] = "chat.completion.chunk"

    def chunk(delta, **fields):
        choices = [{"index": 0, "delta": delta, "finish_reason": None} | fields]
        return event(shared | {"choices": choices})

    events = [b": waiting\n\n", chunk({"role": "assistant", "content": ""})]
    for name, said in reversed(choice["message"].items()):
        if name != "role":
            events += [
                chunk({name: each}) for each in (pieces(said) if type(said) is str else [said])
            ]
    events.append(chunk({}, **{name: choice[name] for name in choice if name != "message"}))
    if with_usage and body.get("usage"):
        events.append(event(shared | {"choices": [], "usage": body["usage"]}))
    return [*events, DONE]


def claude_events(body):
    def named(kind, **fields):
        return event({"type": kind, **fields}, kind)

    usage = dict(body["usage"])
    output = {name: usage.pop(name) for name in body["usage"] if name.startswith("output")}
    start = body | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [named("message_start", message=start), named("ping")]
    for index, block in enumerate(body["content"]):
        kind = block["type"]
        deltas = [{"type": f"{kind}_delta", kind: piece} for piece in pieces(block[kind])]
        if "signature" in block:
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        empty = dict.fromkeys(block, "") | {"type": kind}
        events.append(named("content_block_start", index=index, content_block=empty))
        events += [named("content_block_delta", index=index, delta=delta) for delta in deltas]
        events.append(named("content_block_stop", index=index))
    ending = {name: body[name] for name in body if name.startswith("stop_")}
    return [*events, named("message_delta", delta=ending, usage=output), named("message_stop")]


def ollama_events(body):
    """A body that is not `done` has no last line, as when Ollama stops a loop."""
    is_chat = "message" in body
    text = "content" if is_chat else "response"

    def said(texts):
        texts = {text: ""} | texts
        return {"message": {"role": "assistant"} | texts} if is_chat else texts

    whole = body.get("message", body)
    events = [
        line({"model": body["model"], **said({name: piece}), "done": False})
        for name in ("thinking", text)
        for piece in pieces(whole.get(name, ""))
    ]
    if body["done"]:
        events.append(line({name: body[name] for name in body if name != "thinking"} | said({})))
    return events
