"""The headers that authenticate a request, and the secrets to keep out of what is stored."""

from dataclasses import dataclass, field

from irwh.providers.urls import hide_queries

# A shorter secret, or a plain word such as "placeholder", could be part of a real answer.
MIN_SECRET_CHARS_IN_REPLY = 12
MIN_SECRET_CHARS_IN_MESSAGE = 4
# A shorter value in a URL's query, such as "true", could be a word of the message.
MIN_QUERY_VALUE_CHARS = 8


@dataclass(frozen=True)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    # Of the endpoint's URL. They stay in replies, where one may be the model's name.
    query_values: tuple[str, ...] = field(default=(), repr=False)

    def redact_reply(self, data: bytes) -> bytes:
        for secret in self.secrets:
            if len(secret) >= MIN_SECRET_CHARS_IN_REPLY and not secret.isalpha():
                data = data.replace(secret.encode(), b"[key]")
        return data

    def redact_message(self, message: str) -> str:
        message = hide_queries(message)
        long_values = [each for each in self.query_values if len(each) >= MIN_QUERY_VALUE_CHARS]
        for secret in (*self.secrets, *long_values):
            if len(secret) >= MIN_SECRET_CHARS_IN_MESSAGE:
                message = message.replace(secret, "[key]")
        return message
