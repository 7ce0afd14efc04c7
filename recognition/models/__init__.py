from recognition.models.jobs import Job
from recognition.models.labels import Label, Labeling
from recognition.models.sightings import (
    NAMED,
    NEVER_MATCHED,
    SETTLED_BY_PERSON,
    WAITING,
    Crop,
    Decision,
    Embedding,
    Gallery,
    Sighting,
    Status,
)
from recognition.models.versions import (
    ACTIVE,
    Calibration,
    ModelVersion,
    Recognizer,
    StoredWhitening,
    Training,
    bulky_fields,
)

__all__ = [
    "ACTIVE",
    "NAMED",
    "NEVER_MATCHED",
    "SETTLED_BY_PERSON",
    "WAITING",
    "Calibration",
    "Crop",
    "Decision",
    "Embedding",
    "Gallery",
    "Job",
    "Label",
    "Labeling",
    "ModelVersion",
    "Recognizer",
    "Sighting",
    "Status",
    "StoredWhitening",
    "Training",
    "bulky_fields",
]
