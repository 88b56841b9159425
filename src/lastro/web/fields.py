"""The kinds of field that forms and JSON bodies are made of."""

from typing import Annotated

from fastapi import Form
from pydantic import BaseModel

Text = Annotated[str, Form()]
Flag = Annotated[bool, Form()]


class Body(BaseModel, extra="forbid"):
    """A misspelt field is refused, where it would be passed over."""
