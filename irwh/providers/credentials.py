"""The headers that authenticate a request, and the secrets to keep out of what is stored."""

from dataclasses import dataclass, field

# A shorter secret, or a plain word such as "placeholder", could be part of a real answer.
MIN_SECRET_CHARS_IN_REPLY = 12
MIN_SECRET_CHARS_IN_MESSAGE = 4


@dataclass(frozen=True)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def redact_reply(self, data: bytes) -> bytes:
        for secret in self.secrets:
            if len(secret) >= MIN_SECRET_CHARS_IN_REPLY and not secret.isalpha():
                data = data.replace(secret.encode(), b"[key]")
        return data

    def redact_message(self, message: str) -> str:
        for secret in self.secrets:
            if len(secret) >= MIN_SECRET_CHARS_IN_MESSAGE:
                message = message.replace(secret, "[key]")
        return message
