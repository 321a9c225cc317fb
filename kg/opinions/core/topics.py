"""Resolution of user-supplied topic names."""

from ...store.database import Database
from ...vocab import RDFS, Iri, Minter


def find_topic(database: Database, minter: Minter, name: str) -> Iri:
    """Return the stored topic named `name`, or else the topic that the reader would derive from `name`.

    Capitals indicate a proper name, which is not lemmatised. Only subjects and renamed topics preserve case.
    """
    for spelling in (name, name.lower()):
        if is_stored(database, topic := minter.mint_node("topic", spelling.strip())):
            return topic
    from ...nlp.english.topics import to_topic_name

    lemmatised_topic = minter.mint_node("topic", to_topic_name(name))
    return lemmatised_topic if name.islower() or is_stored(database, lemmatised_topic) else topic


def is_stored(database: Database, topic: Iri) -> bool:
    return database.get_value(topic, RDFS.label) is not None


def read_final_topics(database: Database) -> dict[Iri, Iri]:
    """Return the final topic of each merged or renamed topic in `database`."""
    return {row["unmerged"]: row["finalTopic"] for row in database.select_rows("corrections/final_topics")}


def resolve_merges(database: Database, topic: Iri) -> Iri:
    return read_final_topics(database).get(topic, topic)
