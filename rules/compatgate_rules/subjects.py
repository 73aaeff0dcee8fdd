"""Subject names. The canonical form is `name` in the default context and `:.context:name` in any other."""

DEFAULT_CONTEXT = "."


def split(subject: str, context: str = DEFAULT_CONTEXT) -> tuple[str, str]:
    """The context and the bare name. A context inside `subject` overrides the one given."""
    if not subject.startswith(":."):
        return context, subject
    own, _, name = subject[1:].partition(":")
    return own, name


def join(context: str, name: str) -> str:
    return name if context == DEFAULT_CONTEXT else f":{context}:{name}"


def qualify(subject: str, context: str = DEFAULT_CONTEXT) -> str:
    """The canonical form of `subject`, as written inside `context`."""
    return join(*split(subject, context))
