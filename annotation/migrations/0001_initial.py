import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("username", models.CharField(default=annotation.models.fields.random_id, max_length=150, unique=True)),
                ("name", models.CharField(blank=True, max_length=150)),
                ("is_admin", models.BooleanField(default=False)),
                (
                    "has_account",
                    models.BooleanField(default=False, help_text="Added by an admin, not merely by an invitation"),
                ),
                (
                    "reissued",
                    annotation.models.fields.JSONText(
                        default=dict, help_text="By project id, how often their return link was replaced"
                    ),
                ),
                ("language", models.CharField(blank=True, max_length=10)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Attempts",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64, unique=True)),
                ("count", models.PositiveIntegerField(default=0)),
                ("until", models.DateTimeField(db_index=True, help_text="When they are forgotten")),
            ],
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("secret_key", models.CharField(help_text="Signs sessions, and places hidden checks", max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.random_id, max_length=20, unique=True)),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "batch",
                    models.CharField(
                        default=annotation.models.fields.random_id,
                        help_text="Shared by links that were made together",
                        max_length=20,
                    ),
                ),
                ("label", models.CharField(blank=True, help_text="Only managers see it", max_length=150)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("worker", "Worker"),
                            ("expert", "Expert"),
                            ("researcher", "Researcher"),
                            ("submitter", "Submitter"),
                            ("manager", "Manager"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "tasks",
                    annotation.models.fields.JSONText(
                        default=list, help_text="The names of the tasks that its members work on; empty for all"
                    ),
                ),
                ("uses", models.PositiveIntegerField(help_text="Null for no limit", null=True)),
                ("used", models.PositiveIntegerField(default=0)),
                ("revoked", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("real", "Real"), ("qualification", "Qualification"), ("check", "Check")],
                        default="real",
                        max_length=13,
                    ),
                ),
                ("key", models.CharField(help_text="The id that users know it by", max_length=500)),
                ("fields", annotation.models.fields.JSONText()),
                ("position", models.BigIntegerField(help_text="Its place in the seeded shuffle")),
                (
                    "key_answers",
                    annotation.models.fields.JSONText(
                        help_text="The right answers of a qualification or check item", null=True
                    ),
                ),
                ("explanation", models.TextField(blank=True, db_default="")),
                ("group", models.CharField(blank=True, db_default="", max_length=500)),
                (
                    "split",
                    models.CharField(
                        blank=True, db_default="", help_text="Final once `released` is set", max_length=40
                    ),
                ),
                ("released", models.PositiveIntegerField(help_text="The first release that held it", null=True)),
                ("sampled", models.BooleanField(db_default=False, help_text="In the experts' random sample")),
                (
                    "review",
                    models.CharField(
                        blank=True,
                        choices=[("", "None"), ("sample", "Sample"), ("hand", "Hand")],
                        db_default="",
                        max_length=6,
                    ),
                ),
                ("withdrawal", models.TextField(blank=True, db_default="", help_text="Why it was withdrawn")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("unlabelled", "Unlabelled"),
                            ("collecting", "Collecting"),
                            ("disputed", "Disputed"),
                            ("decided", "Decided"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="unlabelled",
                        max_length=10,
                    ),
                ),
                (
                    "support",
                    models.PositiveSmallIntegerField(
                        help_text="Per mille for the weakest lead; orders disputes", null=True
                    ),
                ),
                (
                    "conflict",
                    models.BooleanField(db_default=False, help_text="Crowd and experts disagree, and nobody has ruled"),
                ),
                (
                    "recheck",
                    models.BooleanField(db_default=False, help_text="The crowd's answer changed after a ruling"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.random_id, max_length=20, unique=True)),
                ("slug", models.SlugField(max_length=60, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("open", "Open"), ("paused", "Paused"), ("archived", "Archived")],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("source", models.TextField(help_text="The newest version of the protocol, as YAML")),
                ("version", models.PositiveIntegerField(default=1)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.random_id, max_length=20, unique=True)),
                ("kind", models.CharField(max_length=20)),
                ("params", annotation.models.fields.JSONText(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[("queued", "Queued"), ("running", "Running"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                        max_length=7,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("result", annotation.models.fields.JSONText(null=True)),
                ("error", models.TextField(blank=True)),
                ("errors", annotation.models.fields.JSONText(default=list)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "touched_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Last published if queued, heartbeat if running"
                    ),
                ),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="jobs", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.pseudonym, max_length=10, unique=True)),
                ("name", models.CharField(blank=True, max_length=200)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("worker", "Worker"),
                            ("expert", "Expert"),
                            ("researcher", "Researcher"),
                            ("submitter", "Submitter"),
                            ("manager", "Manager"),
                        ],
                        max_length=10,
                    ),
                ),
                ("tasks", annotation.models.fields.JSONText(default=list)),
                (
                    "status",
                    models.CharField(
                        choices=[("active", "Active"), ("suspended", "Suspended"), ("excluded", "Excluded")],
                        default="active",
                        max_length=10,
                    ),
                ),
                ("removed", models.BooleanField(default=False)),
                ("simulated", models.BooleanField(default=False)),
                (
                    "platform_id",
                    models.CharField(
                        blank=True, help_text="Their id on a crowd platform; never released", max_length=200
                    ),
                ),
                (
                    "consent",
                    models.CharField(
                        blank=True, db_default="", help_text="Hash of the text last agreed to", max_length=64
                    ),
                ),
                (
                    "ending",
                    models.CharField(blank=True, db_default="", help_text="How a platform's worker left", max_length=9),
                ),
                ("anonymised", models.BooleanField(db_default=False, default=False)),
                ("qualified", models.BooleanField(help_text="Null until they finish the qualification", null=True)),
                (
                    "checks_since",
                    models.DateTimeField(help_text="When a suspension was lifted; earlier checks are spent", null=True),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("answered", models.PositiveIntegerField(default=0, help_text="Worksheets answered, checks included")),
                (
                    "answered_as_worker",
                    models.PositiveIntegerField(help_text="Set when a worker rises to another role", null=True),
                ),
                (
                    "writes",
                    models.PositiveIntegerField(
                        default=0, help_text="Votes and revisions stored; tells a stale report"
                    ),
                ),
                (
                    "place",
                    annotation.models.fields.JSONText(
                        default=dict, help_text="Where they are in the queues; only a hint, see services.seats"
                    ),
                ),
                (
                    "invitation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="members",
                        to="annotation.invitation",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        help_text="Null if imported",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="members", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("protocol_version", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="consents", to="annotation.member"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", models.CharField(help_text="The name that its labels go by", max_length=200)),
                ("settings", annotation.models.fields.JSONText()),
                ("protocol_version", models.PositiveIntegerField()),
                (
                    "instructions",
                    annotation.models.fields.JSONText(default=dict, help_text="The system message, by task"),
                ),
                ("stopped", models.BooleanField(default=False)),
                (
                    "labelled",
                    models.PositiveIntegerField(default=0, help_text="Labels written; also tells a stale report"),
                ),
                ("failed", models.PositiveIntegerField(default=0)),
                ("prompt_tokens", models.BigIntegerField(default=0)),
                ("completion_tokens", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="model_run", to="annotation.job"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="model_runs", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelFailure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("problem", models.TextField()),
                ("reply", models.TextField(blank=True)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="model_failures", to="annotation.item"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="failures", to="annotation.modelrun"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Payout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.random_id, max_length=20, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("approvals", "Approval list"),
                            ("bonuses", "Bonus file"),
                            ("direct", "Direct payments"),
                        ],
                        max_length=9,
                    ),
                ),
                ("currency", models.CharField(max_length=3)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="payouts", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="invitation",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="invitations", to="annotation.project"
            ),
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=20)),
                ("name", models.TextField()),
                (
                    "summary",
                    annotation.models.fields.JSONText(
                        help_text="The job's result: counts, notes, and the pool that a sample was drawn from"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="imports", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=40)),
                ("details", annotation.models.fields.JSONText(default=dict)),
                ("moves_figures", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        help_text="Null for a command or the server itself",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="events", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60)),
                ("url", models.CharField(max_length=500)),
                (
                    "key_variable",
                    models.CharField(blank=True, help_text="The name of an environment variable", max_length=100),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="endpoints", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProtocolVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("source", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="versions", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("hash", models.CharField(max_length=64)),
                ("folder", models.CharField(max_length=200)),
                ("manifest", annotation.models.fields.JSONText()),
                ("retraction", models.TextField(blank=True, help_text="Why it was retracted; its files are then gone")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="releases", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Leaderboard",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("split", models.CharField(max_length=40)),
                ("tables", annotation.models.fields.JSONText()),
                ("comparisons", annotation.models.fields.JSONText()),
                (
                    "suspects",
                    annotation.models.fields.JSONText(help_text="The first of the answers that every model got wrong"),
                ),
                ("suspect_count", models.PositiveIntegerField()),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leaderboards",
                        to="annotation.release",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stamp", models.BigIntegerField(help_text="How many changes it includes; see queries.reports")),
                ("computed_at", models.DateTimeField()),
                ("seconds", models.FloatField()),
                ("body", annotation.models.fields.JSONText()),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="report", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rubric",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("task", models.CharField(max_length=60)),
                ("question", models.CharField(max_length=60)),
                ("text", models.TextField()),
                ("top_grade", models.PositiveSmallIntegerField(help_text="Grades run from 0 to this")),
                (
                    "in_use",
                    models.BooleanField(
                        default=False, help_text="The submission's scores follow it, so experts are asked"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rubrics", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judging",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.random_id, max_length=20, unique=True)),
                ("settings", annotation.models.fields.JSONText()),
                ("instructions", models.TextField(blank=True, help_text="The system message")),
                ("answers", models.PositiveIntegerField(help_text="How many there are to grade", null=True)),
                ("stopped", models.BooleanField(default=False)),
                ("in_use", models.BooleanField(default=False, help_text="Its grades are the submission's scores")),
                ("prompt_tokens", models.BigIntegerField(default=0)),
                ("completion_tokens", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "job",
                    models.ForeignKey(
                        help_text="The newest",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotation.job",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="judgings", to="annotation.rubric"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ruling",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("adjudicator", models.CharField(help_text="A member's pseudonym, or `admin`", max_length=10)),
                ("answers", annotation.models.fields.JSONText()),
                ("note", models.TextField(blank=True)),
                ("after_experts", models.BooleanField(default=False)),
                (
                    "crowd",
                    annotation.models.fields.JSONText(
                        help_text="The crowd's decision at the time, if its round had closed", null=True
                    ),
                ),
                ("void", models.BooleanField(default=False, help_text="The item was sent to be redone")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="rulings", to="annotation.item"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SampledAnswer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.BigIntegerField()),
                ("fields", annotation.models.fields.JSONText()),
                ("gold", models.TextField()),
                ("answer", models.TextField()),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.item"
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sample",
                        to="annotation.rubric",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grade",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.random_id, max_length=20, unique=True)),
                ("grade", models.PositiveSmallIntegerField(null=True)),
                ("skipped", models.BooleanField(default=False)),
                ("shown_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="grades", to="annotation.member"
                    ),
                ),
                (
                    "answer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grades",
                        to="annotation.sampledanswer",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Secret",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.random_id, max_length=20, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("token", "Token"), ("sign_in", "Sign In"), ("return", "Return")], max_length=10
                    ),
                ),
                ("label", models.CharField(blank=True, max_length=150)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        help_text="Set if it opens this project alone",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="annotation.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="secrets", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.random_id, max_length=20, unique=True)),
                ("model", models.CharField(max_length=150)),
                ("split", models.CharField(max_length=40)),
                (
                    "listed",
                    models.BooleanField(
                        default=True, help_text="False once it is replaced or taken off the leaderboard"
                    ),
                ),
                ("folder", models.CharField(max_length=200)),
                (
                    "judges",
                    annotation.models.fields.JSONText(
                        default=dict,
                        help_text="By task, then question: the judge's `name`, and its `agreement` or null",
                    ),
                ),
                (
                    "overall",
                    annotation.models.fields.JSONText(
                        help_text="The results that a submitter may see; see scoring.shape.Results"
                    ),
                ),
                ("results", annotation.models.fields.JSONText(help_text="See scoring.shape.Results")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="submissions", to="annotation.release"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        help_text="Null for a command",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="rubric",
            name="submission",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="rubrics", to="annotation.submission"
            ),
        ),
        migrations.CreateModel(
            name="TaskRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60)),
                (
                    "epoch",
                    models.PositiveIntegerField(
                        default=0, help_text="Rises when seats open in bulk, which resets all marks"
                    ),
                ),
                (
                    "horizon",
                    models.BigIntegerField(
                        help_text="In a pilot, the last position that the crowd may take", null=True
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tasks", to="annotation.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stage", models.CharField(max_length=6)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("collecting", "Collecting"),
                            ("decided", "Decided"),
                            ("disputed", "Disputed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_default="collecting",
                        max_length=10,
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[("protocol", "Protocol"), ("hand", "Hand"), ("import", "Import")],
                        db_default="protocol",
                        max_length=8,
                    ),
                ),
                ("position", models.BigIntegerField()),
                ("seats", models.PositiveSmallIntegerField(help_text="N")),
                (
                    "offered",
                    models.PositiveSmallIntegerField(help_text="Seats on offer so far; below N only under early stop"),
                ),
                (
                    "taken",
                    models.PositiveSmallIntegerField(
                        db_default=0, help_text="Seats handed out; a freed one is reused in place"
                    ),
                ),
                ("cast", models.PositiveSmallIntegerField(db_default=0, help_text="Live votes")),
                ("as_is", models.BooleanField(db_default=False, help_text="N is the number of imported votes")),
                ("suggestion", annotation.models.fields.JSONText(null=True)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="rounds", to="annotation.item"
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="annotation.taskrow",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(default=annotation.models.fields.random_id, max_length=20, unique=True)),
                ("stage", models.CharField(help_text="The round's, else `qualification` or `check`", max_length=13)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("voted", "Voted"),
                            ("skipped", "Skipped"),
                            ("shown", "shown the item's votes"),
                            ("lost", "taken over or cancelled"),
                            ("vacant", "a seat that nobody holds"),
                        ],
                        default="open",
                        max_length=7,
                    ),
                ),
                (
                    "seat",
                    models.PositiveSmallIntegerField(
                        help_text="Null once a vote or another lease has the seat", null=True
                    ),
                ),
                ("free_at", models.DateTimeField(help_text="From when the seat may be taken over", null=True)),
                ("protocol_version", models.PositiveIntegerField(default=1)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reason", models.TextField(blank=True, help_text="Why it was skipped")),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="leases",
                        to="annotation.item",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="leases",
                        to="annotation.member",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="leases",
                        to="annotation.round",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotation.taskrow",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="item",
            name="task",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="items",
                to="annotation.taskrow",
            ),
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=6)),
                ("owner", models.BigIntegerField()),
                ("name", models.CharField(max_length=200)),
                ("batch", models.BigIntegerField()),
                ("state", models.CharField(max_length=10)),
                ("number", models.BigIntegerField()),
                ("votes", models.BigIntegerField(help_text="In these rounds")),
                ("seats", models.BigIntegerField()),
                (
                    "fewest",
                    models.BigIntegerField(
                        help_text="Further votes that could close these rounds, if they are collecting"
                    ),
                ),
                ("microseconds", models.BigIntegerField(help_text="Spent on these votes")),
            ],
            options={
                "indexes": [models.Index(fields=["owner", "kind"], name="total_by_owner")],
            },
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stage", models.CharField(max_length=13)),
                ("seat", models.PositiveSmallIntegerField(null=True)),
                ("answers", annotation.models.fields.JSONText()),
                ("revision", models.PositiveIntegerField(db_default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("live", "Live"),
                            ("superseded", "Superseded"),
                            ("excluded", "voided by an exclusion"),
                            ("redone", "voided to be redone"),
                        ],
                        db_default="live",
                        max_length=10,
                    ),
                ),
                ("void_reason", models.TextField(blank=True, db_default="")),
                ("correct", models.BooleanField(help_text="For a qualification or check item", null=True)),
                ("protocol_version", models.PositiveIntegerField()),
                ("seconds", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="votes", to="annotation.item"
                    ),
                ),
                (
                    "lease",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="votes",
                        to="annotation.lease",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="votes",
                        to="annotation.member",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="votes",
                        to="annotation.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judgement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=500)),
                ("grade", models.PositiveSmallIntegerField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("details", annotation.models.fields.JSONText()),
                (
                    "judging",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgements",
                        to="annotation.judging",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("judging", "key"), name="one_judgement_per_answer")],
            },
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("note", models.TextField(blank=True)),
                ("cleared", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="flags", to="annotation.item"
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="flags", to="annotation.member"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("item", "member"), name="one_flag_per_member")],
            },
        ),
        migrations.CreateModel(
            name="ModelLabel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", models.CharField(max_length=200)),
                ("answers", annotation.models.fields.JSONText()),
                (
                    "details",
                    annotation.models.fields.JSONText(
                        help_text="How it was made, where Goldsmith called the model", null=True
                    ),
                ),
                (
                    "contested",
                    models.BooleanField(db_default=False, help_text="The members of a panel did not all agree"),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="model_labels",
                        to="annotation.item",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        help_text="Null if imported",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotation.modelrun",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["run", "id"], name="label_by_run")],
                "constraints": [models.UniqueConstraint(fields=("item", "source"), name="one_label_per_model")],
            },
        ),
        migrations.CreateModel(
            name="PayoutLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("approval", models.BooleanField()),
                (
                    "cents",
                    models.PositiveBigIntegerField(help_text="A whole number, because SQLite keeps decimals as floats"),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="payout_lines", to="annotation.member"
                    ),
                ),
                (
                    "payout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="lines", to="annotation.payout"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("approval", True)), fields=("member",), name="approved_once"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_member_per_person"),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                condition=models.Q(("user", None)), fields=("project", "role", "name"), name="one_imported_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                models.F("project"),
                django.db.models.functions.text.Lower("platform_id"),
                condition=models.Q(("platform_id", ""), _negated=True),
                name="a_platform_id_joins_once",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "project"], name="job_by_state"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "report"), ("state", "queued")), fields=("project",), name="fold_reports"
            ),
        ),
        migrations.AddConstraint(
            model_name="invitation",
            constraint=models.CheckConstraint(
                condition=models.Q(("uses", None), ("used__lte", models.F("uses")), _connector="OR"),
                name="uses_not_exceeded",
            ),
        ),
        migrations.AddConstraint(
            model_name="endpoint",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_endpoint_per_name"),
        ),
        migrations.AddConstraint(
            model_name="protocolversion",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="one_version_per_number"),
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="one_release_per_number"),
        ),
        migrations.AddConstraint(
            model_name="leaderboard",
            constraint=models.UniqueConstraint(fields=("release", "split"), name="one_leaderboard_per_split"),
        ),
        migrations.AddConstraint(
            model_name="sampledanswer",
            constraint=models.UniqueConstraint(fields=("rubric", "item"), name="an_answer_is_sampled_once"),
        ),
        migrations.AddConstraint(
            model_name="grade",
            constraint=models.UniqueConstraint(fields=("answer", "member"), name="one_grade_per_expert"),
        ),
        migrations.AddConstraint(
            model_name="grade",
            constraint=models.CheckConstraint(
                condition=models.Q(("grade", None), ("skipped", False), _connector="OR"), name="graded_or_skipped"
            ),
        ),
        migrations.AddConstraint(
            model_name="taskrow",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_task_per_name"),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(
                condition=models.Q(("taken__lt", models.F("offered"))),
                fields=["task", "stage", "position"],
                name="round_open",
            ),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(fields=["task", "stage", "state", "taken", "offered"], name="round_by_state"),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "cancelled"), _negated=True),
                fields=("item", "stage"),
                name="one_round_per_stage",
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("cast__lte", models.F("seats")),
                    ("offered__lte", models.F("seats")),
                    ("taken__lte", models.F("seats")),
                ),
                name="within_seats",
            ),
        ),
        migrations.AddIndex(
            model_name="lease",
            index=models.Index(
                condition=models.Q(("free_at__isnull", False)), fields=["task", "stage", "free_at"], name="lease_free"
            ),
        ),
        migrations.AddIndex(
            model_name="lease",
            index=models.Index(condition=models.Q(("state", "skipped")), fields=["task", "item"], name="lease_skipped"),
        ),
        migrations.AddConstraint(
            model_name="lease",
            constraint=models.UniqueConstraint(fields=("round", "seat"), name="one_lease_per_seat"),
        ),
        migrations.AddConstraint(
            model_name="lease",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "lost"), _negated=True), fields=("item", "member"), name="an_item_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="lease",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "open")), fields=("member",), name="one_open_lease"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["task", "kind", "status", "id"], name="item_by_status"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("status", "disputed")),
                fields=["task", "kind", "support", "id"],
                name="item_disputes",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("conflict", True)), fields=["task", "kind", "support", "id"], name="item_conflicts"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("recheck", True)), fields=["task", "kind", "id"], name="item_rechecks"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("sampled", True)), fields=["task", "kind", "id"], name="item_sample"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("split", ""), _negated=True),
                fields=["task", "kind", "split", "id"],
                name="item_by_split",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("group", ""), _negated=True), fields=["group"], name="item_by_group"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("task", "kind", "key"), name="one_item_per_id"),
        ),
        migrations.AddIndex(
            model_name="vote",
            index=models.Index(fields=["member", "stage", "id"], name="vote_by_member"),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "live")), fields=("round", "seat"), name="one_vote_per_seat"
            ),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "live")), fields=("item", "member"), name="one_vote_per_member"
            ),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(fields=("lease", "revision"), name="one_vote_per_revision"),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("round", None), ("seat", None)),
                    models.Q(("round__isnull", False), ("seat__gte", 1), ("seat__isnull", False)),
                    _connector="OR",
                ),
                name="a_vote_has_a_seat",
            ),
        ),
    ]
