from recognition.models.history import Action, Change
from recognition.models.inquiries import IdentityCheck, Suspicion
from recognition.models.jobs import Job
from recognition.models.labels import Label, Labeling
from recognition.models.sightings import (
    CANDIDATES,
    FOR_REVIEW,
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
    Track,
)
from recognition.models.upkeep import Upkeep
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
    "CANDIDATES",
    "FOR_REVIEW",
    "NAMED",
    "NEVER_MATCHED",
    "SETTLED_BY_PERSON",
    "WAITING",
    "Action",
    "Calibration",
    "Change",
    "Crop",
    "Decision",
    "Embedding",
    "Gallery",
    "IdentityCheck",
    "Job",
    "Label",
    "Labeling",
    "ModelVersion",
    "Recognizer",
    "Sighting",
    "Status",
    "StoredWhitening",
    "Suspicion",
    "Track",
    "Training",
    "Upkeep",
    "bulky_fields",
]
