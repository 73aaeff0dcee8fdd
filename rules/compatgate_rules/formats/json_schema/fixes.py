"""The fixes that can say more to the author of a JSON Schema than the catalogue's do."""

from compatgate_rules import catalog
from compatgate_rules.formats.base import FormatFix

_MAKE_IT_OPTIONAL = 'Take it out of "required". A "default" does not help, because validators do not apply it.'

FIXES = {
    catalog.REQUIRED_FIELD_ADDED.id: FormatFix(_MAKE_IT_OPTIONAL),
    catalog.FIELD_MISSING.id: FormatFix(_MAKE_IT_OPTIONAL, forward_fix='Keep the property, and keep it in "required".'),
    catalog.NULL_REFUSED.id: FormatFix(
        catalog.NULL_REFUSED.fix, forward_fix="Do not allow null here. If you need null, add a new optional property."
    ),
    catalog.DOCUMENTATION_MISSING.id: FormatFix('Give it a "description".'),
}
