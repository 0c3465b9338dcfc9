"""The sentence that states a figure's settings, with what its ensembles share said once."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from predvar.settings.present import About


def shared(lists: Collection[Sequence[str]]) -> list[str]:
    """The phrases that are in every list."""
    return [phrase for phrase in next(iter(lists)) if all(phrase in other for other in lists)]


def settings_line(ensembles: Collection[About]) -> str:
    """The settings of these ensembles in one sentence, without what differs between their titles."""
    common, title = shared([about.facts for about in ensembles]), shared([about.title for about in ensembles])
    if len({about.title[0] for about in ensembles}) > 1:
        # A depth means nothing without its network.
        title = []
    alike = defaultdict(list)
    for about in ensembles:
        alike[tuple(fact for fact in about.facts if fact not in (*common, *about.title))].append(about.title)
    clauses = [", ".join(common[:1]), ", ".join(title), ", ".join(fact for fact in common[1:] if fact not in title)]
    for facts, titles in alike.items():
        others = [other.title for other in ensembles if other.title not in titles]
        named = shared(titles)
        # What the titles share must also tell them from the rest.
        names = titles if any(set(named) <= set(other) for other in others) else [named]
        who = " and ".join(", ".join(part for part in name if part not in title) for name in names)
        if facts:
            clauses.append(": ".join(filter(None, [who, ", ".join(facts)])))
    return "; ".join(filter(None, clauses)) + "."
