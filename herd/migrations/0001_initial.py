import uuid

import django.contrib.auth.models
import django.contrib.auth.validators
import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import herd.models.herds
import herd.models.media


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Group",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
            ],
            options={
                "ordering": ["name", "id"],
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                ("date_joined", models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined")),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Animal",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("tag", models.CharField(help_text="The tag it wears now.", max_length=64)),
                ("eid", models.CharField(blank=True, max_length=15, verbose_name="Electronic id")),
                ("official_id", models.CharField(blank=True, max_length=64)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("breed", models.CharField(blank=True, max_length=100)),
                (
                    "sex",
                    models.CharField(
                        blank=True,
                        choices=[("female", "Female"), ("male", "Male"), ("castrated", "Castrated male")],
                        max_length=10,
                    ),
                ),
                ("birth_date", models.DateField(blank=True, null=True)),
                ("dam_given", models.CharField(blank=True, help_text="Stands if she has no record.", max_length=64)),
                ("sire_given", models.CharField(blank=True, help_text="Stands if he has no record.", max_length=64)),
                ("notes", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("present", "Present"), ("departed", "Departed"), ("dead", "Dead")],
                        default="present",
                        max_length=10,
                    ),
                ),
                ("left_on", models.DateField(help_text="Its last day on the farm, if it is gone.", null=True)),
                ("is_automatic", models.BooleanField(default=False, help_text="HerdID registered it without asking.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("changed_at", models.DateTimeField(auto_now=True)),
                ("deleted_at", models.DateTimeField(help_text="Also set by a merge.", null=True)),
                (
                    "dam",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="herd.animal"
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="herd.animal"
                    ),
                ),
                (
                    "sire",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="herd.animal"
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="animals", to="herd.group"
                    ),
                ),
            ],
            options={
                "ordering": ["tag", "id"],
            },
        ),
        migrations.CreateModel(
            name="Herd",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "species",
                    models.CharField(
                        choices=[
                            ("cattle", "Cattle"),
                            ("pigs", "Pigs"),
                            ("sheep", "Sheep"),
                            ("goats", "Goats"),
                            ("horses", "Horses"),
                            ("other", "Other"),
                        ],
                        default="cattle",
                        max_length=10,
                    ),
                ),
                (
                    "time_zone",
                    models.CharField(default="UTC", max_length=64, validators=[herd.models.herds.validate_time_zone]),
                ),
                (
                    "traits",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[("muzzle", "Muzzle"), ("face", "Face"), ("body", "Coat"), ("ear", "Ear")],
                            max_length=10,
                        ),
                        default=herd.models.herds.default_traits,
                        size=None,
                    ),
                ),
                (
                    "retrains_at_night",
                    models.BooleanField(default=True, verbose_name="Retrain at night when it is due"),
                ),
                (
                    "registers_automatically",
                    models.BooleanField(default=False, verbose_name="Register new animals without asking"),
                ),
                (
                    "holding_scheme",
                    models.CharField(
                        blank=True,
                        help_text="For ICAR, such as uk.cph.",
                        max_length=50,
                        validators=[django.core.validators.RegexValidator("\\A[\\w.-]+\\Z")],
                    ),
                ),
                (
                    "holding_id",
                    models.CharField(blank=True, help_text="For ICAR.", max_length=50, verbose_name="Holding number"),
                ),
                ("is_drawn", models.BooleanField(default=False, help_text="Holds the demo's drawn animals.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Upper("name"),
                        name="herd_name_is_unique",
                        violation_error_message="Another herd has this name.",
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="group",
            name="herd",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="groups", to="herd.herd"),
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("arrival", "Arrival"),
                            ("departure", "Departure"),
                            ("death", "Death"),
                            ("move", "Move to a group"),
                            ("weight", "Weight"),
                            ("note", "Note"),
                        ],
                        max_length=10,
                    ),
                ),
                ("date", models.DateField()),
                ("weight_kg", models.FloatField(null=True)),
                ("text", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("deleted_at", models.DateTimeField(null=True)),
                (
                    "animal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="events", to="herd.animal"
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
                    "group",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="herd.group"
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        help_text="Where it happened.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="herd.herd",
                    ),
                ),
            ],
            options={
                "ordering": ["date", "id"],
            },
        ),
        migrations.CreateModel(
            name="Camera",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "region",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.FloatField(),
                        default=herd.models.media.whole_picture,
                        help_text="x0, y0, x1, y1 as fractions.",
                        size=4,
                    ),
                ),
                (
                    "tracker",
                    models.CharField(
                        choices=[
                            ("free", "Any direction"),
                            ("lane-across", "Single file, left or right"),
                            ("lane-upright", "Single file, up or down"),
                        ],
                        default="free",
                        max_length=20,
                        verbose_name="Animals move in",
                    ),
                ),
                (
                    "blanks_background",
                    models.BooleanField(
                        default=False,
                        help_text="Needs a detector that draws outlines.",
                        verbose_name="Blank the background",
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="cameras", to="herd.herd"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "purpose",
                    models.CharField(
                        choices=[("identify", "Identify"), ("enroll", "Enroll"), ("label", "Label")], max_length=10
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("place", models.CharField(blank=True, help_text="Where the photos were taken.", max_length=100)),
                ("idempotency_key", models.CharField(blank=True, max_length=200)),
                (
                    "traits",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[("muzzle", "Muzzle"), ("face", "Face"), ("body", "Coat"), ("ear", "Ear")],
                            max_length=10,
                        ),
                        size=None,
                    ),
                ),
                ("cropped", models.BooleanField(default=False, help_text="Each image is the trait itself.")),
                (
                    "is_single_call",
                    models.BooleanField(default=False, help_text="Made by the one-call identify endpoint."),
                ),
                ("file_count", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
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
                    "camera",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="batches",
                        to="herd.camera",
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="herd.herd"
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.AddField(
            model_name="animal",
            name="herd",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="animals", to="herd.herd"
            ),
        ),
        migrations.CreateModel(
            name="Media",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("sha256", models.CharField(max_length=64)),
                (
                    "recorded_as",
                    models.CharField(
                        blank=True, help_text="Names a recording, whose hash is known last.", max_length=64
                    ),
                ),
                (
                    "exported_sha256",
                    models.CharField(blank=True, db_index=True, help_text="Of its upright copy.", max_length=64),
                ),
                ("format", models.CharField(max_length=10)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("duration", models.FloatField(help_text="A video's, in seconds.", null=True)),
                (
                    "is_dropped",
                    models.BooleanField(default=False, help_text="An old video whose file has been let go."),
                ),
                ("captured_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "frame_of",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="frames", to="herd.media"
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="media", to="herd.herd"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BatchItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("refusal", models.TextField(blank=True)),
                ("already_here", models.BooleanField(default=False, help_text="The herd had this photo before.")),
                (
                    "animal",
                    models.ForeignKey(
                        help_text="Enrolled as.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="herd.animal",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="herd.batch"
                    ),
                ),
                (
                    "media",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="items", to="herd.media"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("annotator", "Annotator"), ("manager", "Manager")],
                        max_length=10,
                    ),
                ),
                (
                    "herd",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="herd.herd"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("visual", "Visual"), ("electronic", "Electronic"), ("official", "Official")],
                        max_length=10,
                    ),
                ),
                ("value", models.CharField(max_length=64)),
                ("since", models.DateField(help_text="Null if it is not known.", null=True)),
                ("until", models.DateField(help_text="Null if it was never replaced.", null=True)),
                (
                    "animal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tags", to="herd.animal"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("sha256", models.CharField(max_length=64, unique=True)),
                ("is_read_only", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="group",
            constraint=models.UniqueConstraint(
                models.F("herd"), django.db.models.functions.text.Upper("name"), name="one_group_per_name"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["herd", "kind", "date"], name="herd_event_herd_id_603668_idx"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["herd", "date", "id"], name="herd_event_herd_id_5826ce_idx"),
        ),
        migrations.AddConstraint(
            model_name="camera",
            constraint=models.UniqueConstraint(
                models.F("herd"), django.db.models.functions.text.Upper("name"), name="camera_name_is_unique"
            ),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(fields=["herd", "-created_at"], name="herd_batch_herd_id_f20598_idx"),
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("herd", "created_by", "idempotency_key"),
                name="one_batch_per_key",
            ),
        ),
        migrations.AddIndex(
            model_name="animal",
            index=models.Index(fields=["herd", "tag"], name="herd_animal_herd_id_0dcb27_idx"),
        ),
        migrations.AddConstraint(
            model_name="animal",
            constraint=models.UniqueConstraint(
                models.F("herd"),
                django.db.models.functions.text.Upper("tag"),
                condition=models.Q(("deleted_at", None), ("status", "present"), models.Q(("tag", ""), _negated=True)),
                name="one_present_animal_per_tag",
            ),
        ),
        migrations.AddConstraint(
            model_name="animal",
            constraint=models.UniqueConstraint(
                models.F("herd"),
                django.db.models.functions.text.Upper("eid"),
                condition=models.Q(("deleted_at", None), ("status", "present"), models.Q(("eid", ""), _negated=True)),
                name="one_present_animal_per_eid",
            ),
        ),
        migrations.AddConstraint(
            model_name="animal",
            constraint=models.UniqueConstraint(
                models.F("herd"),
                django.db.models.functions.text.Upper("official_id"),
                condition=models.Q(
                    ("deleted_at", None), ("status", "present"), models.Q(("official_id", ""), _negated=True)
                ),
                name="one_present_animal_per_official_id",
            ),
        ),
        migrations.AddIndex(
            model_name="media",
            index=models.Index(fields=["herd", "-created_at"], name="herd_media_herd_id_d1a8f3_idx"),
        ),
        migrations.AddIndex(
            model_name="media",
            index=models.Index(
                condition=models.Q(("duration__isnull", False)), fields=["herd", "-created_at"], name="videos"
            ),
        ),
        migrations.AddConstraint(
            model_name="media",
            constraint=models.UniqueConstraint(fields=("herd", "sha256"), name="media_is_stored_once"),
        ),
        migrations.AddConstraint(
            model_name="batchitem",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("media__isnull", False), ("refusal", "")),
                    models.Q(("media__isnull", True), models.Q(("refusal", ""), _negated=True)),
                    _connector="OR",
                ),
                name="item_is_stored_or_refused",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("herd", "user"), name="one_role_per_herd"),
        ),
        migrations.AddIndex(
            model_name="tag",
            index=models.Index(django.db.models.functions.text.Upper("value"), name="tags_by_value"),
        ),
    ]
