"""Telling when the OpenAI-style API of Ollama has truncated a prompt, which it does silently."""

SMALLEST_CONTEXT = 2048
# Older versions cut a prompt to the context, which is a power of two. Newer ones cut it to half of
# that, plus half of the tokens that the model keeps at the start: 4 or 5 unless it says otherwise.
USUAL_EXCESSES = (0, 2, 3)
LARGEST_EXCESS = 16
# Whole prompts have fewer characters to a token than this.
CHARS_PER_TOKEN_IF_CUT = 5


def is_prompt_cut(n_tokens: int, n_chars: int) -> bool:
    """Whether a prompt was truncated to fit the context. Its token count is the only sign."""
    if n_tokens < SMALLEST_CONTEXT // 2:
        return False
    excess = n_tokens - 2 ** (n_tokens.bit_length() - 1)
    if n_tokens >= SMALLEST_CONTEXT and excess in USUAL_EXCESSES:
        return True
    return excess <= LARGEST_EXCESS and n_chars > CHARS_PER_TOKEN_IF_CUT * n_tokens
