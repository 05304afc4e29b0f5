"""Which stretch of time is on screen."""

from bssgui.runtime.session.base import Session

DEFAULT_SPAN = 20.0
SHORTEST_SPAN, LONGEST_SPAN = 0.5, 240.0
_CURSOR_SHARE = 0.75


class TimeView:
    """Follows the cursor until it is panned away, and again once the cursor is moved."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.start, self.span, self.follows = 0.0, DEFAULT_SPAN, True

    @property
    def end(self) -> float:
        return self.start + self.span

    def show(self, start: float, span: float) -> None:
        self.start, self.span = start, min(max(span, SHORTEST_SPAN), LONGEST_SPAN)
        self.follows = False

    def zoom(self, factor: float, around: float) -> None:
        span = min(max(self.span * factor, SHORTEST_SPAN), LONGEST_SPAN)
        self.start = around - (around - self.start) * span / self.span
        self.span = span

    def pan(self, seconds: float) -> None:
        self.start += seconds
        self.follows = False

    def keep_up(self, session: Session) -> None:
        position = session.position
        if session.live:
            latest = min(position - self.span, session.cursor - self.span / 20)
            self.follows |= self.start >= latest
            self.start = max(latest if self.follows else self.start, 0)
            return
        self.span = min(self.span, max(session.duration, SHORTEST_SPAN))
        loop = session.loop
        if self.follows and loop and loop[1] - loop[0] <= self.span:
            if not (self.start <= loop[0] and loop[1] <= self.end):
                self.start = (loop[0] + loop[1] - self.span) / 2
        elif self.follows and not self.start <= position <= self.end:
            self.start = position - (1 - _CURSOR_SHARE) * self.span
        elif self.follows and session.playing:
            # A cursor that was put near the right edge drifts back, and does not make it jump.
            ahead = position - self.start - _CURSOR_SHARE * self.span
            self.start += min(max(ahead, 0), max(0.1, self.span / 100))
        self.start = max(min(self.start, session.duration - self.span), 0)
