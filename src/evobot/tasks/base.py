"""What every task declares about itself, whether it scores trials or steps."""

from typing import ClassVar

from evobot.robot.phenotype import Phenotype


class BaseTask:
    """The common part of `Task` and `Reward`. Set any of these attributes in your subclass.

    Attributes:
        unit: The unit of the fitness, such as "m", for figures and captions.
        has_direction: Whether it matters which way the robot starts. An audit turns the start
            only if this is False.
        needs: The lists in `[world]` that must not be empty, such as `("lights",)`.
    """

    unit: ClassVar[str] = ""
    has_direction: ClassVar[bool] = True
    needs: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def check_robot(cls, robot: Phenotype) -> None:
        """Raise an `EvobotError` if no brain could make this robot do the task.

        The robot then fails without a trial. An on-line run, or an environment, is refused.
        """
