"""A trainer's answers to `TakeSnapshot`. It only hands out copies, which an inference worker examines."""

from qscope.errors import InapplicableError
from qscope.inspection.collecting import ReplaySurvey, UpdateRecorder, check_size, fits, serialized
from qscope.learning.agent import UpdateStats
from qscope.learning.training import Training
from qscope.protocol.workers.commands import TakeSnapshot
from qscope.protocol.workers.events import Answer, Declined, LiveWeights, Log
from qscope.user_code import summarize
from qscope.workers.channel import Channel


class SnapshotHook(UpdateRecorder):
    """It records an update only while one is wanted, and of a round of updates only the first."""

    def __init__(self, channel: Channel, training: Training) -> None:
        super().__init__(training)
        self._channel, self._training = channel, training
        self._waiting: list[TakeSnapshot] = []
        self._is_held = self._is_recording = False
        training.hooks.append(self)

    @property
    def is_hurrying(self) -> bool:
        return any(request.hurry for request in self._waiting)

    def handle_command(self, request: TakeSnapshot) -> None:
        training = self._training
        try:
            if request.at == "weights":
                is_small = fits(training, 0)  # or else a checkpoint stands in
                live = LiveWeights(training.step, serialized(training.agent.online)) if is_small else None
                self._reply(request, live)
            elif request.at == "replay":
                self._reply(request, ReplaySurvey(training).collect(len(training.actions)))
            else:
                self._await_update(request)
        except InapplicableError as error:
            self._channel.send(Declined(request.request_id, error))
        except Exception as error:  # such as running out of memory, which is no reason to end the run
            # The audience may read a refusal, so the error itself goes only to the log.
            self._channel.send(Log("warning", f"A view could not be filled: {summarize(error)}"))
            refusal = InapplicableError("The trainer could not copy it. The log says why.")
            self._channel.send(Declined(request.request_id, refusal))

    def hold(self, is_held: bool) -> None:
        """A trainer that is moved step by step keeps each update, since the next may never come."""
        if is_held != self._is_held:
            self._is_held = is_held
            waiting, self._waiting = self._waiting, []
            for request in waiting:
                self.handle_command(request)

    def _reply(self, request: TakeSnapshot, value: object) -> None:
        self._channel.send(Answer(request.request_id, value))

    def _await_update(self, request: TakeSnapshot) -> None:
        training, config = self._training, self._training.config
        check_size(training, config.batch_size)
        first = training.first_step + config.learning_starts
        if first > config.total_steps or (training.step < first and not request.hurry):
            raise InapplicableError(f"Learning has not started. The first update comes after step {first:,}.")
        if request.hurry or not self._is_held:
            self._waiting.append(request)
        elif self.latest:
            self._reply(request, self.latest)
        else:
            raise InapplicableError("The trainer is held still. Step it to its next update.")

    def before_update(self) -> None:
        if self._waiting or self._is_held:
            is_recorded = self.latest is not None and self.latest.step == self._training.step
            self._is_recording = not is_recorded and fits(self._training, self._training.config.batch_size)
            if self._is_recording:
                super().before_update()

    def after_update(self, stats: UpdateStats) -> None:
        if self._is_recording:
            self._is_recording = False
            super().after_update(stats)
            while self._waiting:
                self._reply(self._waiting.pop(), self.latest)
