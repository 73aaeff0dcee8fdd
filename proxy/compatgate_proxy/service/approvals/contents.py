"""Identifies a registration by what the registry would store, so that an approval fits every client's spelling.

A pull request has a schema as files. The client that registers it later may inline those files or refer to their
subjects, write names in full, and put keys in another order.
"""

from compatgate_proxy.registry.reader import RegistryVersion
from compatgate_proxy.service.digests import digest_of
from compatgate_proxy.service.registration import metadata
from compatgate_proxy.service.registration.body import RegistrationBody
from compatgate_proxy.workers.jobs import CheckResult
from compatgate_rules.data_contract import RULE_LISTS, DataContract


def content_digest(
    body: RegistrationBody, result: CheckResult, contract: DataContract, latest: RegistryVersion | None
) -> str | None:
    """Hash the schema's identity with all that is stored beside it. Ledgers store the result.

    Return None for a type that no format reads, because nobody can tell which of its spellings mean the same.
    """
    if result.identity is None:
        return None
    inherits = body.metadata is None and body.id is None
    properties, _, sensitive = metadata.plain(latest.metadata if inherits and latest else body.metadata)
    tags = {path: sorted(names) for path, names in contract.tags.items()}
    rules = [[(name, contract.rules[kind, name]) for name in contract.names_in(kind)] for kind in RULE_LISTS]
    return digest_of(
        result.identity, properties, sorted(sensitive), tags, rules, contract.environment, body.id, body.version
    )
