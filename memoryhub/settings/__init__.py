"""Django's settings, one module a concern. Everything an operator sets comes from the environment."""

from memoryhub.settings.base import *  # noqa: F403
from memoryhub.settings.database import *  # noqa: F403
from memoryhub.settings.pages import *  # noqa: F403
from memoryhub.settings.rest import *  # noqa: F403
from memoryhub.settings.services import *  # noqa: F403
from memoryhub.settings.web import *  # noqa: F403
