"""Has the Claude API answer a run's requests, several at a time."""

from concurrent.futures import ThreadPoolExecutor

AT_ONCE = 8


class Api:
    class Failed(Exception):
        pass

    def __init__(self, exchange, environ):
        from anthropic import Anthropic  # takes seconds

        key, url = environ["ANTHROPIC_API_KEY"], environ.get("ANTHROPIC_BASE_URL") or None
        self.client = Anthropic(api_key=key, base_url=url, max_retries=6, timeout=120)
        self.exchange = exchange

    def answer_pending(self):
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(self._answer, self.exchange.pending()))

    def _answer(self, id):
        from anthropic import APIError

        try:
            message = self.client.post(
                "/v1/messages", body=self.exchange.request(id), cast_to=object
            )
        except APIError as error:
            raise self.Failed(
                f"The Claude API did not answer {id}: {error}\n"
                f"Nothing is lost. To go on, run it again with --out {self.exchange.folder}"
            ) from error
        blocks = message["content"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        calls = [
            {"name": b["name"], "input": b["input"]} for b in blocks if b["type"] == "tool_use"
        ]
        self.exchange.save_answer(id, {"text": text, "calls": calls, "message": message})
