import uuid

import django.contrib.postgres.constraints
import django.contrib.postgres.fields
import django.contrib.postgres.fields.ranges
import django.contrib.postgres.functions
import django.contrib.postgres.operations
import django.core.serializers.json
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("herd", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        django.contrib.postgres.operations.BtreeGistExtension(),
        migrations.CreateModel(
            name="Calibration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scoring", models.JSONField()),
                ("references", models.PositiveIntegerField()),
                ("trials", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "trait",
                    models.CharField(
                        choices=[("muzzle", "Muzzle"), ("face", "Face"), ("body", "Coat"), ("ear", "Ear")],
                        max_length=10,
                    ),
                ),
                ("seen_at", models.DateTimeField(help_text="The capture time, or else the upload time.")),
                (
                    "span",
                    django.contrib.postgres.fields.ranges.IntegerRangeField(
                        help_text="A passage's milliseconds in its video.", null=True
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("match", "Matched"),
                            ("unsure", "Unsure"),
                            ("new", "New"),
                            ("confirmed", "Confirmed"),
                            ("discarded", "Discarded"),
                        ],
                        default="unsure",
                        max_length=10,
                    ),
                ),
                (
                    "candidates",
                    models.JSONField(default=list, help_text="Pairs of animal id and confidence, best first."),
                ),
                ("reason", models.TextField(blank=True, help_text="Why it is unsure.")),
                (
                    "group",
                    models.UUIDField(
                        db_index=True, help_text="Shared by the new sightings of one stranger.", null=True
                    ),
                ),
                ("is_held", models.BooleanField(default=False, help_text="Only a person may decide it.")),
                ("matched_revision", models.BigIntegerField(default=-1)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "animal",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sightings",
                        to="herd.animal",
                    ),
                ),
                (
                    "filed_under",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="herd.animal"
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sightings", to="herd.herd"
                    ),
                ),
                (
                    "media",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="sightings", to="herd.media"
                    ),
                ),
                (
                    "part_of",
                    models.ForeignKey(
                        help_text="Another trait's sighting, which decides for both.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="parts",
                        to="recognition.sighting",
                    ),
                ),
                (
                    "sampled_as",
                    models.ForeignKey(
                        help_text="The automatic match that a person is to check.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="herd.animal",
                    ),
                ),
            ],
            options={
                "ordering": ["-seen_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Upkeep",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "backup_folder",
                    models.CharField(
                        blank=True,
                        help_text="On another disk. Leave it empty for no scheduled backups.",
                        max_length=500,
                    ),
                ),
                (
                    "backup_days",
                    models.PositiveSmallIntegerField(
                        default=1,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="Days between backups",
                    ),
                ),
                (
                    "backups_kept",
                    models.PositiveSmallIntegerField(
                        default=7, validators=[django.core.validators.MinValueValidator(1)]
                    ),
                ),
                (
                    "video_days",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Older video is deleted for good. Its passages, pictures and history stay. Empty keeps it all.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="Days to keep video",
                    ),
                ),
                ("tried_at", models.DateTimeField(null=True)),
                ("backed_up_at", models.DateTimeField(null=True)),
                ("backed_up_to", models.TextField(blank=True)),
                ("problem", models.TextField(blank=True, help_text="With the last backup.")),
            ],
        ),
        migrations.CreateModel(
            name="StoredWhitening",
            fields=[
                (
                    "calibration",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="recognition.calibration",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("corners", django.contrib.postgres.fields.ArrayField(base_field=models.FloatField(), size=4)),
                (
                    "polygon",
                    models.JSONField(help_text="Imported outlines: lists of x, y, x, y… as fractions.", null=True),
                ),
                ("score", models.FloatField(default=1)),
                (
                    "is_touched",
                    models.BooleanField(default=False, help_text="A person has edited it, so no detector may."),
                ),
                ("is_deleted", models.BooleanField(default=False)),
                ("link", models.UUIDField(help_text="Shared by boxes of different traits on one animal.", null=True)),
                (
                    "is_naming_due",
                    models.BooleanField(default=False, help_text="`animal` has yet to reach the sighting."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "animal",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="herd.animal"
                    ),
                ),
                (
                    "edited_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["created_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Crop",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_whole_photo", models.BooleanField(default=False)),
                ("at", models.FloatField(help_text="Its frame's seconds in a video.", null=True)),
                ("corners", django.contrib.postgres.fields.ArrayField(base_field=models.FloatField(), size=4)),
                ("score", models.FloatField()),
                ("sharpness", models.FloatField()),
                ("flaw", models.TextField(blank=True, help_text="Why it is too poor to judge.")),
                ("is_reference", models.BooleanField(default=False)),
                (
                    "is_embedding_due",
                    models.BooleanField(default=False, help_text="Confirmed, but the live encoder has not seen it."),
                ),
                (
                    "label",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="crops",
                        to="recognition.label",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Labeling",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "trait",
                    models.CharField(
                        choices=[("muzzle", "Muzzle"), ("face", "Face"), ("body", "Coat"), ("ear", "Ear")],
                        max_length=10,
                    ),
                ),
                (
                    "finished_at",
                    models.DateTimeField(
                        help_text="When a person said that its boxes are right and complete.", null=True
                    ),
                ),
                ("sent_back", models.TextField(blank=True, help_text="A manager's note on why it is open again.")),
                ("doubt", models.FloatField(default=1, help_text="That detector's, from 0 to 1.")),
                (
                    "signature",
                    models.BinaryField(help_text="A tiny picture, to tell varied photos from repeats.", null=True),
                ),
                (
                    "sync_after",
                    models.DateTimeField(help_text="Set while its sightings lag behind its boxes.", null=True),
                ),
                (
                    "finished_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="labelings", to="herd.herd"
                    ),
                ),
                (
                    "media",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="labelings", to="herd.media"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="label",
            name="labeling",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="labels", to="recognition.labeling"
            ),
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "trait",
                    models.CharField(
                        choices=[("muzzle", "Muzzle"), ("face", "Face"), ("body", "Coat"), ("ear", "Ear")],
                        max_length=10,
                    ),
                ),
                ("kind", models.CharField(choices=[("detector", "Detector"), ("encoder", "Encoder")], max_length=10)),
                ("name", models.CharField(max_length=100)),
                ("spec", models.JSONField()),
                ("is_shipped", models.BooleanField(default=False)),
                ("photos", models.PositiveIntegerField(default=0, help_text="How many it was trained on.")),
                (
                    "trained_on",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(),
                        default=list,
                        help_text="A detector's media, an encoder's sightings.",
                        size=None,
                    ),
                ),
                (
                    "tested_on",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None),
                ),
                (
                    "report",
                    models.JSONField(help_text="Its figures on `tested_on`, from before it saw those.", null=True),
                ),
                (
                    "animals",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(),
                        default=list,
                        help_text="Those that an encoder has learned.",
                        size=None,
                    ),
                ),
                ("scoring", models.JSONField(help_text="A trained encoder's, fitted on `tested_on`.", null=True)),
                ("checksums", models.JSONField(default=dict, help_text="The SHA-256 of each of its files, by name.")),
                ("is_pruned", models.BooleanField(default=False, help_text="Its weights are deleted.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "herd",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="herd.herd"),
                ),
            ],
        ),
        migrations.AddField(
            model_name="labeling",
            name="detector",
            field=models.ForeignKey(
                help_text="The last to look.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="recognition.modelversion",
            ),
        ),
        migrations.AddField(
            model_name="label",
            name="detector",
            field=models.ForeignKey(
                help_text="Null if drawn.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="recognition.modelversion",
            ),
        ),
        migrations.CreateModel(
            name="Gallery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("center", pgvector.django.halfvec.HalfVectorField()),
                ("size", models.PositiveSmallIntegerField()),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
                (
                    "is_provisional",
                    models.BooleanField(default=False, help_text="No person has confirmed its references."),
                ),
                ("revision", models.BigIntegerField()),
                (
                    "checked_revision",
                    models.BigIntegerField(default=-1, help_text="When it was last searched for mistakes."),
                ),
                (
                    "animal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="galleries", to="herd.animal"
                    ),
                ),
                (
                    "cover",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="recognition.crop"
                    ),
                ),
                (
                    "encoder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="galleries",
                        to="recognition.modelversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("vector", pgvector.django.halfvec.HalfVectorField()),
                ("keypoints", models.BinaryField(null=True)),
                (
                    "crop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="embeddings", to="recognition.crop"
                    ),
                ),
                (
                    "encoder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="embeddings",
                        to="recognition.modelversion",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="crop",
            name="detector",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="recognition.modelversion"
            ),
        ),
        migrations.AddField(
            model_name="calibration",
            name="encoder",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="calibrations", to="recognition.modelversion"
            ),
        ),
        migrations.CreateModel(
            name="Recognizer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "trait",
                    models.CharField(
                        choices=[("muzzle", "Muzzle"), ("face", "Face"), ("body", "Coat"), ("ear", "Ear")],
                        max_length=10,
                    ),
                ),
                (
                    "revision",
                    models.BigIntegerField(
                        default=0, help_text="Rises with each change of a gallery or the calibration."
                    ),
                ),
                ("calibrated_revision", models.BigIntegerField(default=0)),
                ("calibrate_after", models.DateTimeField(null=True)),
                ("matches_until_check", models.IntegerField(null=True)),
                ("spot_checks_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("paused_reason", models.TextField(blank=True, help_text="Why nothing is matched automatically.")),
                ("is_check_up_due", models.BooleanField(default=False)),
                ("checked_up_at", models.DateTimeField(null=True)),
                (
                    "calibration",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="recognition.calibration",
                    ),
                ),
                (
                    "detector",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="recognition.modelversion",
                    ),
                ),
                (
                    "encoder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="recognition.modelversion"
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="recognizers", to="herd.herd"
                    ),
                ),
                (
                    "next_encoder",
                    models.ForeignKey(
                        help_text="Goes live once its vectors are made.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="recognition.modelversion",
                    ),
                ),
                (
                    "previous_encoder",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="recognition.modelversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Track",
            fields=[
                (
                    "sighting",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="track",
                        serialize=False,
                        to="recognition.sighting",
                    ),
                ),
                (
                    "points",
                    models.JSONField(
                        help_text="Seconds, x0, y0, x1, y1, score, and how good a view it is from 0 to 1."
                    ),
                ),
                (
                    "setup",
                    models.TextField(
                        blank=True, help_text="The detector and camera settings that found it. Empty if edited."
                    ),
                ),
                ("is_replaced", models.BooleanField(default=False, help_text="By a split, a join or another run.")),
            ],
        ),
        migrations.CreateModel(
            name="IdentityCheck",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("tag", models.TextField(help_text="The animal's at the time.")),
                (
                    "answer",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("yes", "Yes"), ("no", "No"), ("unsure", "Unsure")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("confidence", models.FloatField(help_text="The calibrated chance that it is that animal.", null=True)),
                ("model_version", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "animal",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="herd.animal"),
                ),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="identity_checks", to="herd.herd"
                    ),
                ),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="herd.batchitem"
                    ),
                ),
                (
                    "sighting",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="recognition.sighting",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("match", "Matched automatically"),
                            ("unsure", "Sent to review"),
                            ("new", "Proposed as new"),
                            ("enrolled", "Enrolled"),
                            ("confirmed", "Confirmed"),
                            ("corrected", "Corrected"),
                            ("registered", "Registered"),
                            ("discarded", "Discarded"),
                            ("merged", "Moved by a merge"),
                            ("undone", "Put back by an undo"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("match", "Matched"),
                            ("unsure", "Unsure"),
                            ("new", "New"),
                            ("confirmed", "Confirmed"),
                            ("discarded", "Discarded"),
                        ],
                        help_text="The sighting's, from then on.",
                        max_length=10,
                    ),
                ),
                (
                    "before",
                    models.JSONField(
                        encoder=django.core.serializers.json.DjangoJSONEncoder, help_text="What an undo puts back."
                    ),
                ),
                ("tag", models.TextField(blank=True, help_text="The animal's tag at the time.")),
                (
                    "confidence",
                    models.FloatField(
                        help_text="The model's, for this animal or else for its best candidate.", null=True
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "animal",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="herd.animal",
                    ),
                ),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "calibration",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="recognition.calibration",
                    ),
                ),
                (
                    "encoder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="recognition.modelversion"
                    ),
                ),
                (
                    "sighting",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="recognition.sighting"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="crop",
            name="sighting",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="crops", to="recognition.sighting"
            ),
        ),
        migrations.CreateModel(
            name="Suspicion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_misfiled", models.BooleanField(help_text="It does not match its own animal's other photos.")),
                ("is_dismissed", models.BooleanField(default=False)),
                (
                    "animal",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="herd.animal"),
                ),
                (
                    "looks_like",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="herd.animal"),
                ),
                (
                    "sighting",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="recognition.sighting"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Training",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "trait",
                    models.CharField(
                        choices=[("muzzle", "Muzzle"), ("face", "Face"), ("body", "Coat"), ("ear", "Ear")],
                        max_length=10,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("detector", "Detector"), ("encoder", "Encoder")], default="detector", max_length=10
                    ),
                ),
                ("recipe", models.CharField(max_length=20)),
                ("options", models.JSONField(default=dict)),
                ("is_automatic", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("stage", models.TextField(blank=True, help_text="What it is doing, in plain words.")),
                ("losses", models.JSONField(default=list, help_text="Pairs of progress and loss.")),
                ("message", models.TextField(blank=True, help_text="How it ended, in plain words.")),
                ("photos", models.PositiveIntegerField(default=0, help_text="How many it had to learn from.")),
                ("went_live", models.BooleanField(default=False)),
                ("gain", models.FloatField(help_text="In quality, over the model that was live.", null=True)),
                ("attempts", models.SmallIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("changed_at", models.DateTimeField(auto_now=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="trainings", to="herd.herd"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="recognition.modelversion",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("review", "Review"),
                            ("reassign", "Reassign"),
                            ("split", "Split"),
                            ("merge", "Merge"),
                            ("passage", "Passage"),
                            ("event", "Event"),
                            ("delete", "Delete"),
                        ],
                        max_length=10,
                    ),
                ),
                ("summary", models.TextField()),
                (
                    "effects",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, help_text="In plain words.", size=None
                    ),
                ),
                (
                    "animals",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, help_text="Those that it concerns.", size=None
                    ),
                ),
                (
                    "decisions",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
                (
                    "journal",
                    models.JSONField(
                        default=list,
                        encoder=django.core.serializers.json.DjangoJSONEncoder,
                        help_text="Model, id, field, before, after.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="actions", to="herd.herd"
                    ),
                ),
                (
                    "undone_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["herd", "-id"], name="recognition_herd_id_e479b2_idx")],
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("animal", "Animal"), ("event", "Event"), ("sighting", "Sighting")], max_length=10
                    ),
                ),
                ("record_id", models.TextField()),
                (
                    "position",
                    models.BigIntegerField(help_text="In its herd's feed. Given once it is committed.", null=True),
                ),
                (
                    "nonce",
                    models.UUIDField(
                        db_default=django.contrib.postgres.functions.RandomUUID(),
                        help_text="Tells it from what a restore puts at its position.",
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="herd.herd"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("position", None)), fields=["herd", "id"], name="unplaced_changes")
                ],
                "constraints": [models.UniqueConstraint(fields=("herd", "position"), name="one_change_per_position")],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "trait",
                    models.CharField(
                        choices=[("muzzle", "Muzzle"), ("face", "Face"), ("body", "Coat"), ("ear", "Ear")],
                        max_length=10,
                    ),
                ),
                ("cropped", models.BooleanField()),
                (
                    "priority",
                    models.SmallIntegerField(
                        choices=[(0, "Caller Waits"), (1, "Enroll"), (2, "Identify"), (3, "Label")]
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("done", "Done"),
                            ("nothing_found", "Nothing Found"),
                            ("needs_box", "Needs Box"),
                            ("refused", "Refused"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=20,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("attempts", models.SmallIntegerField(default=0)),
                (
                    "position",
                    models.FloatField(default=0, help_text="The seconds of a video that have been looked at."),
                ),
                (
                    "resume_at",
                    models.FloatField(default=0, help_text="Every passage that began before this second is stored."),
                ),
                (
                    "setup",
                    models.TextField(
                        blank=True, help_text="The detector and camera settings that a video was run with."
                    ),
                ),
                ("remark", models.TextField(blank=True, help_text="What that run had to say of the video.")),
                (
                    "wants_frames",
                    models.BooleanField(default=False, help_text="A person has asked to label some of its frames."),
                ),
                ("changed_at", models.DateTimeField(auto_now=True, db_index=True)),
                (
                    "herd",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="herd.herd"),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="herd.batchitem"
                    ),
                ),
                (
                    "media",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="herd.media"),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("state", "waiting")), fields=["herd", "priority", "id"], name="waiting_jobs"
                    ),
                    models.Index(
                        condition=models.Q(("state", "needs_box")), fields=["herd", "trait"], name="jobs_needing_a_box"
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("item", "trait"), name="one_job_per_item_and_trait")],
            },
        ),
        migrations.AddIndex(
            model_name="labeling",
            index=models.Index(fields=["herd", "trait", "finished_at"], name="recognition_herd_id_936d28_idx"),
        ),
        migrations.AddIndex(
            model_name="labeling",
            index=models.Index(
                condition=models.Q(("sync_after__isnull", False)), fields=["sync_after"], name="lagging_labelings"
            ),
        ),
        migrations.AddConstraint(
            model_name="labeling",
            constraint=models.UniqueConstraint(fields=("media", "trait"), name="one_labeling_per_trait"),
        ),
        migrations.AddIndex(
            model_name="gallery",
            index=models.Index(fields=["encoder", "revision"], name="recognition_encoder_325d96_idx"),
        ),
        migrations.AddConstraint(
            model_name="gallery",
            constraint=models.UniqueConstraint(fields=("animal", "encoder"), name="one_gallery_per_encoder"),
        ),
        migrations.AddConstraint(
            model_name="embedding",
            constraint=models.UniqueConstraint(fields=("crop", "encoder"), name="one_embedding_per_encoder"),
        ),
        migrations.AddConstraint(
            model_name="recognizer",
            constraint=models.UniqueConstraint(fields=("herd", "trait"), name="one_recognizer_per_trait"),
        ),
        migrations.AddIndex(
            model_name="sighting",
            index=models.Index(fields=["herd", "-seen_at"], name="recognition_herd_id_0f2607_idx"),
        ),
        migrations.AddIndex(
            model_name="sighting",
            index=models.Index(fields=["animal", "-seen_at"], name="recognition_animal__75d2a0_idx"),
        ),
        migrations.AddIndex(
            model_name="sighting",
            index=models.Index(
                condition=models.Q(
                    ("status__in", ["unsure", "new"]),
                    models.Q(("sampled_as__isnull", False), ("status", "match")),
                    _connector="OR",
                ),
                fields=["herd", "created_at"],
                name="waiting_sightings",
            ),
        ),
        migrations.AddIndex(
            model_name="sighting",
            index=models.Index(
                condition=models.Q(("sampled_as__isnull", False)), fields=["herd", "-created_at"], name="spot_checks"
            ),
        ),
        migrations.AddIndex(
            model_name="sighting",
            index=models.Index(
                condition=models.Q(("matched_revision", -1)), fields=["herd"], name="unmatched_sightings"
            ),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(
                condition=models.Q(("span", None)),
                fields=("media", "trait", "animal"),
                name="animal_appears_once_per_photo",
            ),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=django.contrib.postgres.constraints.ExclusionConstraint(
                condition=models.Q(("animal__isnull", False), ("span__isnull", False)),
                expressions=[("media", "="), ("trait", "="), ("animal", "="), ("span", "&&")],
                name="animal_is_in_one_track_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("animal__isnull", False), ("status__in", ["match", "confirmed"])),
                    models.Q(models.Q(("status__in", ["match", "confirmed"]), _negated=True), ("animal__isnull", True)),
                    _connector="OR",
                ),
                name="named_sighting_has_animal",
            ),
        ),
        migrations.AddIndex(
            model_name="crop",
            index=models.Index(condition=models.Q(("is_embedding_due", True)), fields=["id"], name="crops_to_embed"),
        ),
        migrations.AddConstraint(
            model_name="training",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["queued", "running"])),
                fields=("herd", "trait", "kind"),
                name="one_training_at_a_time",
            ),
        ),
        migrations.RunSQL(  # they don't compress, and trying costs more than storing them
            "ALTER TABLE recognition_embedding ALTER keypoints SET STORAGE EXTERNAL", migrations.RunSQL.noop
        ),
        migrations.RunSQL(
            """
            CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN RAISE EXCEPTION 'decisions are append-only'; END $$;
            CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON recognition_decision
                FOR EACH ROW EXECUTE FUNCTION refuse_change();
            """,
            "DROP FUNCTION refuse_change CASCADE",
        ),
    ]
