"""Changes options: those in a member's brackets, and the `option` statements of a file, a message or an enum."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from compatgate_rules.formats.editing import kinds
from compatgate_rules.formats.editing.kinds import EditKind
from compatgate_rules.formats.protobuf.editing.splices import Snippet, Splices, indent_step, indented
from compatgate_rules.formats.protobuf.editing.words import Word, index_of, range_of, words_in
from compatgate_rules.formats.protobuf.reading.definitions import TextRange
from compatgate_rules.text.wording import clip

META_IMPORT = "confluent/meta.proto"
"""The file that defines the options in whose params a version or a deprecation is written."""

_LONGEST_DETAIL = 140
_LONGEST_IN_ONE_LINE = 100


@dataclass(slots=True, eq=False)
class WrittenOption:
    text: str
    """The option as `name = value`. It is empty once the option is taken out."""
    at: TextRange | None = None
    """Where it is written, unless it is new."""

    @property
    def words(self) -> list[Word]:
        return words_in(self.text)

    @property
    def name(self) -> str:
        """The option that it sets, wholly or in part. Each feature of an edition counts as an option of its own."""
        words = self.words
        end = index_of(words, "=") if self.text.startswith("features") else min(index_of(words, ")") + 1, len(words))
        return "".join(word.text for word in words[: min(end, index_of(words, "="))]).replace("(.", "(")


class OptionList:
    def __init__(self, text: str, options: Iterable[Sequence[Word]]) -> None:
        self._text = text
        ranges = map(range_of, options)
        self.options = [WrittenOption(text[at.start : at.end], at) for at in ranges]

    def named(self, *names: str) -> list[WrittenOption]:
        return [option for option in self.options if option.text and option.name in names]

    def add(self, text: str) -> None:
        self.options.append(WrittenOption(text))

    def remove(self, *names: str) -> None:
        for option in self.named(*names):
            option.text = ""

    def offer_restoring(self, old: "OptionList", offer: Callable[[EditKind, str], bool]) -> None:
        """Offer to give each option the value that it has in the stored version."""
        names = dict.fromkeys(option.name for option in (*self.options, *old.options) if option.text)
        for name in names:
            own, stored = self.named(name), old.named(name)
            if _spelling(own) == _spelling(stored):
                continue
            kind = (kinds.RESTORE_KEYWORD if own else kinds.KEEP_KEYWORD) if stored else kinds.WITHDRAW_KEYWORD
            detail = " ".join(", ".join(option.text for option in stored or own).split())
            if offer(kind, f"[{clip(detail, _LONGEST_DETAIL)}]"):
                self.remove(name)
                for option in stored:
                    self.add(option.text)

    def set_params(self, meta_option: str, params: Mapping[str, str]) -> None:
        """Set some of the params of an option such as `(confluent.field_meta)`, and keep the others."""
        if self.named(meta_option):
            for key, value in params.items():
                self._set_param(meta_option, key, value)
        elif params:
            listed = ",\n".join(_param(key, value) for key, value in params.items())
            listed = f"\n{indented(listed, indent_step(self._text))}\n" if len(params) > 1 else listed
            self.add(f"{meta_option} = {{params: [{listed}]}}")

    def _set_param(self, meta_option: str, key: str, value: str) -> None:
        options, param = self.named(meta_option), _param(key, value)
        for option in options:
            if at := _param_in(option.words, key):
                _set_value(option, at, value, param)
                return
        whole = next((option for option in options if _sets_whole_option(option.words)), None)
        if whole:
            whole.text = _with_param(whole.text, param)
        else:
            self.add(f"{meta_option}.params = {param}")

    def write_in_brackets(self, splices: Splices, brackets: TextRange) -> None:
        """Write a member's options. `brackets` starts after its number, and is empty if it had no options."""
        written = [(option.at, option.text) for option in self.options if option.at]
        added = [option.text for option in self.options if option.text and not option.at]
        last_kept = max((index for index, (_, text) in enumerate(written) if text), default=None)
        if last_kept is None:
            listed = ", ".join(added)
            if len(listed) > _LONGEST_IN_ONE_LINE:
                indent = splices.indent_at(brackets.start)
                lines = indented(",\n".join(added), indent + indent_step(self._text))
                listed = f"\n{lines}\n{indent}"
            splices.replace(brackets, f" [{listed}]" if added else "")
            return
        for index, (at, text) in enumerate(written[: last_kept + 1]):
            splices.replace(at if text else TextRange(at.start, written[index + 1][0].start), text)
        last = written[last_kept][0]
        new_line = f"\n{splices.indent_at(last.start)}"
        separator = f",{new_line}" if splices.starts_line(last.start) else ", "
        added = [text.replace("\n", new_line) for text in added]
        splices.replace(TextRange(last.end, written[-1][0].end), "".join(separator + text for text in added))


class OptionStatements(OptionList):
    def __init__(self, text: str, statements: Iterable[Sequence[Word]]) -> None:
        self._statements = [statement for statement in statements if statement[0].text == "option"]
        super().__init__(text, (statement[1:-1] for statement in self._statements))

    def write(self, splices: Splices, add_first: Callable[[Snippet], None]) -> None:
        """Write the statements. `add_first` places a new one where there is no other for it to follow."""
        for option, statement in zip(self.options, self._statements, strict=False):
            if option.text and option.at:
                splices.replace(option.at, option.text)
            else:
                splices.remove_statement(range_of(statement))
        for option in self.options[len(self._statements) :]:
            snippet = Snippet(f"option {option.text};")
            if self._statements:
                splices.insert_after(range_of(self._statements[-1]), snippet)
            else:
                add_first(snippet)


def _param(key: str, value: str) -> str:
    return f"{{key: {json.dumps(key, ensure_ascii=False)}, value: {json.dumps(value, ensure_ascii=False)}}}"


def _spelling(options: Iterable[WrittenOption]) -> list[str]:
    return [word.text for option in options for word in option.words]


def _sets_whole_option(words: Sequence[Word]) -> bool:
    return words[index_of(words, "=") - 1].text == ")"


def _param_in(words: Sequence[Word], key: str) -> Sequence[Word]:
    """Find the param that has this key, with its braces."""
    for index in range(2, len(words)):
        if words[index - 2].text == "key" and words[index].text[1:-1] == key:
            start = max(before for before in range(index) if words[before].text in ("{", "<"))
            return words[start : index_of(words, "}", ">", start=index) + 1]
    return ()


def _set_value(option: WrittenOption, param: Sequence[Word], value: str, whole_param: str) -> None:
    strings = [word for word in param if word.text[0] in "\"'"]
    splices, index = Splices(option.text), index_of(param, "value") + 2
    if len(strings) == 2 and index < len(param):
        splices.replace(range_of([param[index]]), json.dumps(value, ensure_ascii=False))
    else:
        splices.replace(range_of(param), whole_param)
    option.text = splices.result()


def _with_param(text: str, param: str) -> str:
    """Add a param to an option whose value is in braces."""
    words, splices = words_in(text), Splices(text)
    index = index_of(words, "params")
    opening = index_of(words, "[", "{", "<", start=index)
    if opening < len(words) and words[opening].text == "[":
        last, addition = words[index_of(words, "]", start=opening) - 1], param
    else:
        last, addition = words[-2], f"params: {param}" if index < len(words) else f"params: [{param}]"
    separator = "" if last.text in ("[", "{", ",", ";") else ","
    is_in_lines = splices.starts_line(words[words.index(last) + 1].start)
    space = f"\n{splices.indent_at(last.start)}" if is_in_lines else "" if last.text in ("[", "{") else " "
    splices.insert(last.end, separator + space + addition)
    return splices.result()
