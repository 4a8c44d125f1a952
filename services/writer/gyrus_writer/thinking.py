"""Keeps a model's thoughts out of its answer, where the server leaves them in the text between tags."""

TAGS = {"<think>": "</think>", "<thinking>": "</thinking>"}


class ThoughtFilter:
    """Drops a leading block of thought and leading space, however the text is cut. A later tag is a quotation."""

    def __init__(self) -> None:
        self._held = ""
        self._closing: str | None = None
        self._answering = False

    @property
    def thinking(self) -> bool:
        return self._closing is not None

    def feed(self, text: str) -> str:
        """What can be shown now."""
        self._held += text
        while not self._answering:
            if self._closing:
                if self._closing not in self._held:
                    self._held = self._held[-len(self._closing) :]
                    return ""
                self._held, self._closing = self._held.partition(self._closing)[2], None
            self._held = self._held.lstrip()
            if opening := next((tag for tag in TAGS if self._held.startswith(tag)), None):
                self._held, self._closing = self._held.removeprefix(opening), TAGS[opening]
            elif any(tag.startswith(self._held) for tag in TAGS):
                return ""
            else:
                self._answering = True
        return self.flush()

    def flush(self) -> str:
        """At the end: what only looked like the start of a tag."""
        shown, self._held = "" if self.thinking else self._held, ""
        return shown
