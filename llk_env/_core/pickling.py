"""Makes pickles name a class by its public path, so that its module is free to move."""

from typing import Any, ClassVar

from llk_env.unpickling import blank


class PickledByPublicName:
    """A subclass gives its path: `class Rules(PickledByPublicName, public="llk_env")`."""

    _public_name: ClassVar[str]

    def __init_subclass__(cls, public: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if public:
            cls._public_name = f"{public}:{cls.__name__}"

    def __reduce_ex__(self, protocol: Any) -> Any:
        if "_public_name" not in vars(type(self)):  # a user's subclass, which has its own path
            return super().__reduce_ex__(protocol)
        return blank, (self._public_name,), self.__getstate__()
