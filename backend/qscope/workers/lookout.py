"""A trainer's answers to `Look`. It only hands out copies; a player does the looking."""

from collections.abc import Callable

from qscope.learning.agent import Report
from qscope.learning.inspection.collecting import Survey, check_size, collect_update, fits, serialized
from qscope.learning.training import Training
from qscope.schema.commands import Look
from qscope.schema.events import Answer, Declined, LiveWeights, Log
from qscope.schema.inspection.parts import InapplicableError
from qscope.schema.inspection.specimens import UpdateSpecimen
from qscope.workers.channel import Channel
from qscope.workers.user_code import summarize


class Lookout:
    """While an update is wanted, it stands between the loop and `Training.make_update`."""

    def __init__(self, channel: Channel, training: Training) -> None:
        self._channel, self._training = channel, training
        self._make_update: Callable[[], Report] = training.make_update
        self._waiting: list[Look] = []
        self._is_held = False
        self._latest: UpdateSpecimen | None = None

    @property
    def is_hurrying(self) -> bool:
        return any(look.hurry for look in self._waiting)

    def obey(self, look: Look) -> None:
        training = self._training
        try:
            if look.at == "weights":
                is_small = fits(training, 0)  # or else a checkpoint stands in
                self._reply(
                    look, LiveWeights(training.step, serialized(training.agent.online)) if is_small else None
                )
            elif look.at == "replay":
                self._reply(look, Survey(training).collect(len(training.actions)))
            else:
                self._await_update(look)
        except InapplicableError as error:
            self._channel.send(Declined(look.ticket, str(error)))
        except Exception as error:  # such as running out of memory, which is no reason to end the run
            # The audience may read a refusal, so the error itself goes only to the log.
            self._channel.send(Log("warning", f"A view could not be filled: {summarize(error)}"))
            self._channel.send(Declined(look.ticket, "The trainer could not copy it. The log says why."))

    def hold(self, is_held: bool) -> None:
        """A trainer that is moved step by step keeps each update, since the next may never come."""
        if is_held != self._is_held:
            self._is_held = is_held
            waiting, self._waiting = self._waiting, []
            for look in waiting:
                self.obey(look)
            self._stand()

    def _reply(self, look: Look, value: object) -> None:
        self._channel.send(Answer(look.ticket, value))

    def _await_update(self, look: Look) -> None:
        training, config = self._training, self._training.config
        check_size(training, config.batch_size)
        first = training.first_step + config.learning_starts
        if first > config.total_steps or (training.step < first and not look.hurry):
            raise InapplicableError(f"Learning has not started. The first update comes after step {first:,}.")
        if look.hurry or not self._is_held:
            self._waiting.append(look)
            self._stand()
        elif self._latest:
            self._reply(look, self._latest)
        else:
            raise InapplicableError("The trainer is held still. Step it to its next update.")

    def _stand(self) -> None:
        self._training.make_update = self._collect if self._waiting or self._is_held else self._make_update

    def _collect(self) -> Report:
        """Of a round of updates, only the first is opened."""
        training = self._training
        is_opened = self._latest is not None and self._latest.step == training.step
        if is_opened or not fits(training, training.config.batch_size):
            return self._make_update()
        report, self._latest = collect_update(training, self._make_update)
        while self._waiting:
            self._reply(self._waiting.pop(), self._latest)
        self._stand()
        return report
