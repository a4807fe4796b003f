from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0002_triggers"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="vote",
            index=models.Index(
                condition=models.Q(("lease__isnull", False)), fields=["member", "lease"], name="vote_latest"
            ),
        ),
    ]
