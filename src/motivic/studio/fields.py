"""The types of the fields in requests and replies."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Time = Annotated[float, Field(ge=0, le=1e6)]
Length = Annotated[float, Field(ge=1e-4, le=1e6)]
Midi = Annotated[int, Field(ge=0, le=127)]
Channel = Annotated[int, Field(ge=0, le=15)]
Tempo = Annotated[float, Field(ge=1, le=10_000)]
_ENCODABLE = AfterValidator(lambda text: text.encode(errors="replace").decode())
Text = Annotated[str, Field(max_length=2000), _ENCODABLE]
LongText = Annotated[str, Field(max_length=100_000), _ENCODABLE]
#: A start and an end.
Span = tuple[Time, Time]
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int | None, Field(ge=0)]
Count = Annotated[int, Field(ge=1, le=64)]
Offset = Annotated[float, Field(ge=-1, le=1)]
ConceptName = Literal["rhythm", "contour", "skeleton"]
Inline = Annotated[
    bool, Query(description="Write files and other tracks out, and not only their ids.")
]


class Data(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def first_fault(errors: Sequence[Mapping[str, Any]], skipped: int = 0) -> str:
    """The first of a validation's errors as one line, without the `skipped` outer places."""
    place, message = errors[0]["loc"], errors[0]["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, place[skipped:] or place))[:200]!a}: {message}"
