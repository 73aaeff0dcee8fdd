"""What the handler of a page is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from compatgate_proxy.admin.api.params import Params, parse_params
from compatgate_proxy.ledger import sessions
from compatgate_proxy.ledger.tokens import Role, TokenHolder
from compatgate_proxy.service.access.authentication import ENVIRONMENT_HOLDER
from compatgate_proxy.service.services import Services

_Params = TypeVar("_Params", bound=Params)


@dataclass(frozen=True, slots=True)
class ConsoleUser:
    """Someone who is signed in."""

    holder: TokenHolder
    secret: str
    """The secret of the session, or the bearer token."""

    @property
    def name(self) -> str:
        return "admin" if self.holder.name == ENVIRONMENT_HOLDER.name else self.holder.name

    @property
    def may_approve(self) -> bool:
        return self.holder.teams_for(Role.APPROVER) != frozenset()

    @property
    def csrf_token(self) -> str:
        """The value that this user's forms must carry. Another site cannot know it."""
        return sessions.sign(self.secret, "form")


@dataclass(frozen=True, slots=True)
class PageRequest:
    services: Services
    user: ConsoleUser
    values: Mapping[str, str]
    """The values from the path, and from the query or the posted form."""

    def params(self, model: type[_Params], **overrides: object) -> _Params:
        """Validate the values that `model` knows, leaving out empty ones, which are blank fields of a form.

        Unknown values are dropped, because a link that went through a chat may have gained parameters.
        """
        known_keys = {field.alias or name for name, field in model.model_fields.items()}
        values = {key: value for key, value in self.values.items() if key in known_keys and value}
        return parse_params(model, values | overrides)
