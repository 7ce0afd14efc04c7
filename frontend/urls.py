from django.contrib.auth import views as auth
from django.urls import include, path

from frontend.views import accounts, animals, batches, boxes, herds, retraining, review

herd_pages = [
    path("", herds.home, name="home"),
    path("settings/", herds.settings, name="herd-settings"),
    path("members/<int:user_id>/", herds.change_member, name="member"),
    path("upload/", batches.upload, name="upload"),
    path("batches/", batches.batch_list, name="batches"),
    path("batches/<uuid:batch_id>/", batches.batch, name="batch"),
    path("batches/<uuid:batch_id>/run/", batches.run_again, name="run-batch"),
    path("batches/<uuid:batch_id>/retry/", batches.retry, name="retry-batch"),
    path("review/", review.queue, name="review"),
    path("review/animals/", review.choose_animal, name="choose-animal"),
    path("sightings/<uuid:sighting_id>/", review.sighting, name="sighting"),
    path("sightings/<uuid:sighting_id>/decide/", review.decide, name="decide"),
    path("boxes/", boxes.overview, name="boxes"),
    path("boxes/editor/", boxes.editor, name="box-editor"),
    path("boxes/grid/", boxes.grid, name="box-grid"),
    path("boxes/finished/", boxes.finished, name="finished-boxes"),
    path("boxes/finished/<uuid:media_id>/send-back/", boxes.send_back, name="send-back"),
    path("trainings/", boxes.train, name="train"),
    path("trainings/<int:training_id>/cancel/", boxes.cancel, name="cancel-training"),
    path("detectors/<int:detector_id>/make-live/", boxes.make_live, name="make-live"),
    path("retraining/", retraining.overview, name="retraining"),
    path("retraining/start/", retraining.start, name="retrain"),
    path("retraining/models/<int:encoder_id>/", retraining.report, name="retraining-report"),
    path("retraining/models/<int:encoder_id>/make-live/", retraining.make_live, name="use-encoder"),
    path("animals/", animals.animal_list, name="animals"),
    path("animals/new/", animals.edit, name="new-animal"),
    path("animals/<uuid:animal_id>/", animals.animal, name="animal"),
    path("animals/<uuid:animal_id>/edit/", animals.edit, name="edit-animal"),
]

urlpatterns = [
    path("", herds.start, name="start"),
    path("setup/<str:key>/", accounts.setup, name="setup"),
    path("login/", accounts.Login.as_view(), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("account/", accounts.account, name="account"),
    path("account/password/", accounts.change_password, name="password"),
    path("account/tokens/<int:token_id>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("herds/new/", herds.new_herd, name="new-herd"),
    path("herds/<int:herd_id>/", include(herd_pages)),
]
