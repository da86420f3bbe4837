"""Runs a trial on seeded inputs and counts the outcomes."""

import random
import signal
import time
import traceback

from rateaudit import Undecided

CPU_SECONDS = 60  # an input that takes longer counts as a hang


class Hang(BaseException):
    """Not an Exception, so that the product cannot swallow it."""


def _give_up(number, frame):
    raise Hang


def verdict_of(agrees, *details):
    return "right" if agrees else "wrong: " + " ".join(map(str, details))


def outcomes(trial, count, first_seed=0):
    """Yield (seed, outcome, seconds) for `count` inputs that the trial can settle. A crash or a hang is wrong."""
    signal.signal(signal.SIGVTALRM, _give_up)
    seed = first_seed
    while count:
        start = time.process_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
        try:
            outcome = trial(random.Random(f"{trial.__name__} {seed}"))
        except Undecided as reason:
            outcome = f"undecided: {reason}"
        except (Exception, Hang):
            outcome = f"wrong: {traceback.format_exc(limit=-12)}"
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if outcome is not None:
            count -= 1
            yield seed, outcome, time.process_time() - start
        seed += 1
