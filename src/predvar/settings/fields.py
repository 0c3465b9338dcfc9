"""The base of every section and spec, and the types of their fields."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints


def _no_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _ascending(values: list[int]) -> list[int]:
    if values != sorted(set(values)):
        raise ValueError("should ascend, without repeats")
    return values


def one_of(table: Collection[str]) -> AfterValidator:
    """For a field that names an entry of a table."""

    def known(name: str) -> str:
        if name not in table:
            raise ValueError(f"should be one of {', '.join(table)}")
        return name

    return AfterValidator(known)


# The upper limits refuse a slip of the finger before it stalls the planner.
Seed = Annotated[int, BeforeValidator(_no_bool), Field(ge=0)]
Whole = Annotated[Seed, Field(le=10**12)]
Count = Annotated[Whole, Field(ge=1)]
Width = Annotated[Count, Field(le=1_000_000)]
Depth = Annotated[Count, Field(le=250)]
Replicates = Annotated[Count, Field(le=1_000)]
GridSide = Annotated[Whole, Field(ge=2, le=2_001)]
Real = Annotated[float, BeforeValidator(_no_bool), Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[Real, Field(gt=0)]
Fraction = Annotated[Real, Field(lt=1)]
Amount = Count | Literal["all"]
Widths = Annotated[list[Width], Field(min_length=1), AfterValidator(_ascending)]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]


class Section(BaseModel):
    """A frozen group of values, which refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    def plain(self) -> dict[str, Any]:
        """As JSON and YAML files hold it."""
        return self.model_dump(mode="json", exclude_none=True)
