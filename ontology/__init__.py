"""The OWL ontology, SHACL shapes and rule data, as Turtle."""
