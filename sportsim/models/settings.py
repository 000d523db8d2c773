"""What every family's settings have in common."""

from typing import Annotated

import msgspec

type Size = Annotated[int, msgspec.Meta(ge=1, le=1024)]  # bounded, since sizes come from files


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="family"):
    """A model's shape: the `[model]` table of a recipe, saved again beside the weights."""
