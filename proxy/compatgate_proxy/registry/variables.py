"""The environment variables that say what a command sends to a registry."""

CREDENTIALS_VARIABLE = "COMPATGATE_REGISTRY_AUTH"
HEADERS_VARIABLE = "COMPATGATE_REGISTRY_HEADERS"
