"""The types of the fields in requests and replies."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Time = Annotated[float, Field(ge=0, le=1e6)]
Length = Annotated[float, Field(ge=1e-4, le=1e6)]
Midi = Annotated[int, Field(ge=0, le=127)]
Channel = Annotated[int, Field(ge=0, le=15)]
Tempo = Annotated[float, Field(ge=1, le=10_000)]
Text = Annotated[
    str, Field(max_length=2000), AfterValidator(lambda t: t.encode(errors="replace").decode())
]
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int | None, Field(ge=0)]
Count = Annotated[int, Field(ge=1, le=64)]


class Data(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
