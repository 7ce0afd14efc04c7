from django.contrib.auth.decorators import login_required
from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from herd.api.herds import HerdViewSet
from recognition.api.batches import BatchViewSet, IdentifyView
from recognition.api.encoders import EncoderViewSet, RecognizerViewSet
from recognition.api.pictures import CropViewSet, MediaViewSet
from recognition.api.sightings import AnimalViewSet, DecisionViewSet, SightingViewSet
from recognition.api.trainings import DetectorViewSet, TrainingViewSet

router = SimpleRouter()
router.register("herds", HerdViewSet)
router.register("animals", AnimalViewSet)
router.register("batches", BatchViewSet)
router.register("sightings", SightingViewSet)
router.register("decisions", DecisionViewSet)
router.register("trainings", TrainingViewSet)
router.register("detectors", DetectorViewSet, basename="detector")
router.register("encoders", EncoderViewSet, basename="encoder")
router.register("recognizers", RecognizerViewSet)
router.register("media", MediaViewSet)
router.register("crops", CropViewSet)

urlpatterns = [
    path("", login_required(SpectacularSwaggerSplitView.as_view(url_name="api-schema")), name="api-reference"),
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("identify/", IdentifyView.as_view(), name="api-identify"),
    *router.urls,
]
