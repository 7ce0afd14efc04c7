from django.contrib.auth.decorators import login_required
from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from herd.api import icar
from herd.api.animals import GroupViewSet
from herd.api.herds import HerdViewSet
from herd.api.members import MemberViewSet
from recognition.api import tables
from recognition.api.actions import ActionViewSet
from recognition.api.animals import AnimalViewSet
from recognition.api.batches import BatchViewSet, IdentifyView
from recognition.api.changes import ChangesView
from recognition.api.encoders import EncoderViewSet, RecognizerViewSet
from recognition.api.events import EventViewSet
from recognition.api.inquiries import CheckUpView, CheckViewSet, DismissView
from recognition.api.pictures import CropViewSet, MediaViewSet
from recognition.api.sightings import DecisionViewSet, SightingViewSet
from recognition.api.status import StatusView
from recognition.api.trainings import DetectorViewSet, TrainingViewSet
from recognition.api.videos import CameraViewSet, VideoViewSet

router = SimpleRouter()
router.register("herds", HerdViewSet)
router.register("animals", AnimalViewSet)
router.register("events", EventViewSet)
router.register("groups", GroupViewSet)
router.register("members", MemberViewSet, basename="member")
router.register("actions", ActionViewSet)
router.register("checks", CheckViewSet, basename="check")
router.register("batches", BatchViewSet)
router.register("sightings", SightingViewSet)
router.register("decisions", DecisionViewSet)
router.register("trainings", TrainingViewSet)
router.register("detectors", DetectorViewSet, basename="detector")
router.register("encoders", EncoderViewSet, basename="encoder")
router.register("recognizers", RecognizerViewSet)
router.register("cameras", CameraViewSet)
router.register("videos", VideoViewSet, basename="video")
router.register("media", MediaViewSet)
router.register("crops", CropViewSet)

urlpatterns = [
    path("", login_required(SpectacularSwaggerSplitView.as_view(url_name="api-schema")), name="api-reference"),
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("identify/", IdentifyView.as_view(), name="api-identify"),
    path("status/", StatusView.as_view(), name="api-status"),
    path("changes/", ChangesView.as_view(), name="api-changes"),
    path("check-up/", CheckUpView.as_view(), name="api-check-up"),
    path("check-up/dismiss/", DismissView.as_view(), name="api-dismiss"),
    path("roll-call/", tables.RollCallView.as_view(), name="api-roll-call"),
    path("imports/animals/", tables.ImportAnimalsView.as_view(), name="api-import-animals"),
    path("exports/animals/", tables.ExportAnimalsView.as_view(), name="api-export-animals"),
    path("exports/sightings/", tables.ExportSightingsView.as_view(), name="api-export-sightings"),
    path("exports/passages/", tables.ExportPassagesView.as_view(), name="api-export-passages"),
    path("exports/roll-call/", tables.ExportRollCallView.as_view(), name="api-export-roll-call"),
    path("icar/locations", icar.LocationsView.as_view(), name="icar-locations"),
    *(
        path(
            f"icar/locations/<str:scheme>/<path:location>/{collection}",
            icar.CollectionView.as_view(),
            {"collection": collection},
            name=f"icar-{collection}",
        )
        for collection in icar.COLLECTIONS
    ),
    *router.urls,
]
