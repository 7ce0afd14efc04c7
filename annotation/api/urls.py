from django.urls import path
from rest_framework.routers import SimpleRouter

from annotation.api.datasets import ExportView, ImportView
from annotation.api.photos import PhotoViewSet

router = SimpleRouter()
router.register("photos", PhotoViewSet, basename="photo")

urlpatterns = [
    path("datasets/import/", ImportView.as_view(), name="dataset-import"),
    path("datasets/export/", ExportView.as_view(), name="dataset-export"),
    *router.urls,
]
