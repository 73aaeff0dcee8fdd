"""What the policy says about a topic. It states everything by subject, so this finds the topic's subjects first."""

from collections.abc import Iterable

from compatgate_rules import subjects
from compatgate_rules.policy.load import Policy, joint_settings_for, subject_sections
from compatgate_rules.policy.settings import Settings
from compatgate_rules.text.globs import matches, names_context


def record_settings_for(
    policy: Policy, topic: str, *, is_key: bool = False, context: str = subjects.DEFAULT_CONTEXT
) -> Settings:
    """Give the settings for a topic's values, or for its keys. `.records` has the `records` section."""
    return joint_settings_for(policy, subjects_of_topic(policy, topic, is_key=is_key, context=context))


def subjects_of_topic(
    policy: Policy, topic: str, *, is_key: bool = False, context: str = subjects.DEFAULT_CONTEXT
) -> list[str]:
    """List `<topic>-value` or `<topic>-key`, and then the pattern of each section whose `topic` names the topic.

    Only the root's sections count, or a team could claim another team's topic.
    """
    found = [subjects.join(context, f"{topic}-key" if is_key else f"{topic}-value")]
    for name in policy._patterns_by_topic.get(topic, ()):
        if name.endswith("-key") == is_key:
            if names_context(name):
                written_context, _, name = name[1:].partition(":")
                if not matches(written_context, context):
                    continue
            found.append(subjects.join(context, name or "*"))
    return found


def monitored_topics(
    policy: Policy, existing_topics: Iterable[str], *, context: str = subjects.DEFAULT_CONTEXT
) -> list[str]:
    """List the topics that the monitor reads, in order of name.

    Kafka's and the registry's own topics start with an underscore, and are read only if a section names them in full.
    A topic that gets copies from another is never read, whatever the policy says, because copying might never end.
    """
    sections = [section for _, section in subject_sections(policy)]
    named = {name for section in sections for name in (section.topic, section.match.removesuffix("-value"))}
    records = {
        topic: record_settings_for(policy, topic, context=context).records
        for topic in existing_topics
        if not topic.startswith("_") or topic in named
    }
    copies = {
        copy
        for topic, settings in records.items()
        for copy in (settings.quarantine_topic_of(topic), settings.clean_topic_of(topic))
    }
    return sorted(topic for topic, settings in records.items() if settings.monitor and topic not in copies)
