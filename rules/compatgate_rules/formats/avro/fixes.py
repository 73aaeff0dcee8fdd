"""The fixes that can say more to the author of an Avro schema than the catalogue's do."""

from compatgate_rules import catalog
from compatgate_rules.formats.base import FormatFix

_GIVE_IT_A_DEFAULT = 'Give it a default. For none, write "type": ["null", ...] and "default": null.'

FIXES = {
    catalog.REQUIRED_FIELD_ADDED.id: FormatFix(_GIVE_IT_A_DEFAULT),
    catalog.FIELD_MISSING.id: FormatFix(
        _GIVE_IT_A_DEFAULT,
        forward_fix=(
            "Keep the field. To remove it, first register a version that gives it a default, and remove it once the "
            "consumers use that version. That does not help at a transitive level."
        ),
    ),
    catalog.VALUE_REFUSED.id: FormatFix(
        'Keep the symbols and stop producing them. The enum may instead name a fallback symbol as its "default".',
        forward_fix='Leave the new symbols out, and first register a version whose enum has a "default" fallback.',
    ),
    catalog.DOCUMENTATION_MISSING.id: FormatFix('Give it a "doc".'),
}
