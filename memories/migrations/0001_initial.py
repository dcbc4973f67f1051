import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Bookmark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('recall_id', models.BigIntegerField(default=0)),
                ('policy', models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name='ChatUsage',
            fields=[
                ('day', models.DateField(primary_key=True, serialize=False)),
                ('calls', models.PositiveIntegerField(default=0)),
                ('tokens', models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Subject',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('kind', models.CharField(choices=[('user', 'User'), ('agent', 'Agent'), ('team', 'Team'), ('tenant', 'Tenant')], max_length=8)),
                ('external_id', models.CharField(max_length=256, null=True)),
                ('paused', models.BooleanField(default=False)),
                ('hold', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('erased_at', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['kind', 'created_at', 'id'], name='subject_by_age')],
                'constraints': [models.UniqueConstraint(fields=('kind', 'external_id'), name='one_subject_per_id')],
            },
        ),
        migrations.CreateModel(
            name='Erasure',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('subject_id', models.UUIDField(null=True)),
                ('job_id', models.UUIDField(null=True)),
                ('reference', models.CharField(blank=True, max_length=256)),
                ('retry_key', models.CharField(blank=True, db_index=True, max_length=64)),
                ('webhooks', models.PositiveIntegerField(default=0)),
                ('removed', models.JSONField(default=dict)),
                ('receipt', models.JSONField(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('finished_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='IdempotencyRecord',
            fields=[
                ('digest', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('request_digest', models.CharField(max_length=64)),
                ('subject_ids', django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None)),
                ('status', models.PositiveSmallIntegerField()),
                ('reply', models.JSONField(null=True)),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Removal',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('purged', models.BooleanField(default=False)),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('purged', False)), fields=['created_at'], name='removal_unpurged')],
            },
        ),
        migrations.CreateModel(
            name='SoughtText',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('encrypted', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Environment',
            fields=[
                ('agent', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='environment', serialize=False, to='memories.subject')),
                ('environment', models.JSONField(default=dict)),
                ('version', models.PositiveIntegerField(default=1)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Export',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('subject', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='exports', to='memories.subject')),
                ('job_id', models.UUIDField(null=True)),
                ('size', models.PositiveBigIntegerField(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expires_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Memory',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('owner', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='memories', to='memories.subject')),
                ('audience', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='memories.subject')),
                ('agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='memories.subject')),
                ('access_scope', models.CharField(choices=[('private', 'Private'), ('team', 'Team'), ('global', 'Global')], default='private', max_length=8)),
                ('session_id', models.CharField(blank=True, max_length=256)),
                ('namespace', models.CharField(blank=True, max_length=256)),
                ('key', models.CharField(blank=True, max_length=256)),
                ('content', models.TextField()),
                ('fingerprint', models.CharField(max_length=64)),
                ('summary', models.TextField(blank=True)),
                ('entities', models.JSONField(default=list)),
                ('metadata', models.JSONField(default=dict)),
                ('memory_type', models.CharField(default='general', max_length=64)),
                ('origin', models.CharField(choices=[('written', 'Written'), ('imported', 'Imported'), ('extracted', 'Extracted'), ('summary', 'Summary'), ('derived', 'Derived')], default='written', max_length=16)),
                ('speaker', models.CharField(blank=True, max_length=256)),
                ('importance', models.FloatField(default=0.5)),
                ('confidence', models.FloatField(default=1.0)),
                ('pinned', models.BooleanField(default=False)),
                ('status', models.CharField(choices=[('active', 'Active'), ('superseded', 'Superseded'), ('archived', 'Archived'), ('quarantined', 'Quarantined'), ('deleted', 'Deleted')], default='active', max_length=16)),
                ('stale', models.BooleanField(default=False)),
                ('superseded_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='supersedes', to='memories.memory')),
                ('version', models.PositiveIntegerField(default=1)),
                ('reinforcements', models.PositiveIntegerField(default=0)),
                ('reinforced_at', models.DateTimeField(null=True)),
                ('helpful', models.PositiveIntegerField(default=0)),
                ('unhelpful', models.PositiveIntegerField(default=0)),
                ('wrong', models.PositiveIntegerField(default=0)),
                ('recalls', models.PositiveIntegerField(default=0)),
                ('recalled_at', models.DateTimeField(null=True)),
                ('upkeep_at', models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ('event_at', models.DateTimeField(null=True)),
                ('valid_from', models.DateTimeField(default=django.utils.timezone.now)),
                ('valid_to', models.DateTimeField(null=True)),
                ('expires_at', models.DateTimeField(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('deleted_at', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['owner', 'created_at', 'id'], name='memory_by_owner'), models.Index(fields=['owner', 'valid_from', 'id'], name='memory_by_owner_date'), models.Index(fields=['status', 'memory_type', 'created_at', 'id'], name='memory_by_type'), models.Index(fields=['owner', 'fingerprint'], name='memory_repeats'), models.Index(condition=models.Q(('key', ''), _negated=True), fields=['owner', 'key'], name='memory_by_key'), models.Index(fields=['audience', 'status'], name='memory_by_audience'), models.Index(fields=['status', 'created_at', 'id'], name='memory_by_status'), models.Index(fields=['status', 'updated_at', 'id'], name='memory_by_change'), models.Index(fields=['status', 'importance', 'id'], name='memory_by_importance'), models.Index(condition=models.Q(('expires_at__isnull', False)), fields=['expires_at'], name='memory_by_expiry'), models.Index(condition=models.Q(('upkeep_at__isnull', False)), fields=['upkeep_at'], name='memory_by_upkeep')],
            },
        ),
        migrations.CreateModel(
            name='MergedSubject',
            fields=[
                ('id', models.UUIDField(primary_key=True, serialize=False)),
                ('into', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='merged', to='memories.subject')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='PortalPass',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('subject', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='portal_passes', to='memories.subject')),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('opened', models.BooleanField(default=False)),
                ('expires_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Recall',
            fields=[
                ('id', models.BigAutoField(primary_key=True, serialize=False)),
                ('subject', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='recalls', to='memories.subject')),
                ('actor_kind', models.CharField(max_length=16)),
                ('actor_id', models.CharField(blank=True, max_length=64)),
                ('purpose', models.CharField(max_length=16)),
                ('memory_ids', django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None)),
                ('message_ids', django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None)),
                ('best_score', models.FloatField(default=0)),
                ('duration_ms', models.FloatField()),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Skill',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='skills', to='memories.subject')),
                ('name', models.CharField(max_length=256)),
                ('definition', models.JSONField()),
                ('version', models.PositiveIntegerField(default=1)),
                ('successes', models.PositiveIntegerField(default=0)),
                ('failures', models.PositiveIntegerField(default=0)),
                ('vector', models.BinaryField(null=True)),
                ('vector_model', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='TeamMember',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('team', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='members', to='memories.subject')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='teams', to='memories.subject')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('team', 'user'), name='one_membership_per_team')],
            },
        ),
        migrations.CreateModel(
            name='Mention',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('memory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='mentions', to='memories.memory')),
                ('audience', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memories.subject')),
                ('entity_id', models.UUIDField(db_index=True)),
                ('name', models.CharField(max_length=100)),
                ('key', models.CharField(max_length=100)),
                ('kind', models.CharField(max_length=16)),
            ],
            options={
                'indexes': [models.Index(fields=['audience', 'key'], name='mention_by_key')],
            },
        ),
        migrations.CreateModel(
            name='Relation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('memory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='relations', to='memories.memory')),
                ('subject', models.CharField(blank=True, max_length=100)),
                ('predicate', models.CharField(max_length=32)),
                ('object', models.CharField(blank=True, max_length=100)),
                ('ended', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('kind', models.CharField(choices=[('contradiction', 'Contradiction'), ('quarantine', 'Quarantine'), ('reported', 'Reported')], max_length=16)),
                ('memory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='memories.memory')),
                ('other', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memories.memory')),
                ('outcome', models.CharField(blank=True, choices=[('keep', 'Keep'), ('keep_other', 'Keep Other'), ('keep_both', 'Keep Both'), ('delete', 'Delete')], max_length=16)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('settled_at', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('settled_at', None)), fields=['created_at'], name='review_open')],
            },
        ),
        migrations.CreateModel(
            name='Session',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('owner', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='sessions', to='memories.subject')),
                ('agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='memories.subject')),
                ('external_id', models.CharField(max_length=256)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('ended_at', models.DateTimeField(null=True)),
                ('last_position', models.PositiveIntegerField(default=0)),
                ('state', models.JSONField(default=dict)),
                ('state_version', models.PositiveIntegerField(default=0)),
                ('state_ttl', models.PositiveIntegerField(null=True)),
                ('state_expires_at', models.DateTimeField(null=True)),
                ('summary', models.JSONField(default=list)),
                ('summary_lineage', models.JSONField(default=list)),
                ('summarised_through', models.PositiveIntegerField(default=0)),
                ('summary_memory', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='summarises', to='memories.memory')),
                ('summary_memory_due', models.BooleanField(default=False)),
            ],
            options={
                'indexes': [models.Index(fields=['created_at', 'id'], name='session_by_age'), models.Index(condition=models.Q(('ended_at', None)), fields=['updated_at'], name='session_open'), models.Index(condition=models.Q(('state_expires_at__isnull', False)), fields=['state_expires_at'], name='session_by_state_expiry')],
                'constraints': [models.UniqueConstraint(fields=('owner', 'external_id'), name='one_session_per_id')],
            },
        ),
        migrations.CreateModel(
            name='Step',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('kind', models.CharField(choices=[('expire', 'Expire'), ('fade', 'Fade'), ('cap', 'Cap'), ('merge', 'Merge'), ('distil', 'Distil'), ('reflect', 'Reflect')], max_length=16)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='upkeep_steps', to='memories.subject')),
                ('result', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='made_by', to='memories.memory')),
                ('sources', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('undone_at', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['created_at', 'id'], name='step_by_time'), models.Index(condition=models.Q(('result', None), ('sources__gt', 0)), fields=['owner'], name='step_orphaned')],
            },
        ),
        migrations.CreateModel(
            name='Version',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('memory', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='memories.memory')),
                ('number', models.PositiveIntegerField()),
                ('action', models.CharField(max_length=32)),
                ('content', models.TextField()),
                ('snapshot', models.JSONField(default=dict)),
                ('reason', models.TextField(blank=True)),
                ('actor_kind', models.CharField(max_length=16)),
                ('actor_id', models.CharField(blank=True, max_length=64)),
                ('binding_key', models.BinaryField(max_length=32)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('memory', 'number'), name='one_version_per_number')],
            },
        ),
        migrations.CreateModel(
            name='WriteEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('owner', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memories.subject')),
                ('digest', models.CharField(max_length=64)),
                ('memory', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='memories.memory')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('owner', 'digest'), name='one_write_per_event')],
            },
        ),
        migrations.CreateModel(
            name='Outcome',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('skill', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='outcomes', to='memories.skill')),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memories.subject')),
                ('version', models.PositiveIntegerField()),
                ('success', models.BooleanField()),
                ('note', models.TextField(blank=True)),
                ('lesson', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='outcomes', to='memories.memory')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='SkillVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('skill', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='memories.skill')),
                ('number', models.PositiveIntegerField()),
                ('definition', models.JSONField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('skill', 'number'), name='one_skill_version_per_number')],
            },
        ),
        migrations.CreateModel(
            name='Message',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('session', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='memories.session')),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='messages', to='memories.subject')),
                ('agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='memories.subject')),
                ('position', models.PositiveIntegerField()),
                ('role', models.CharField(blank=True, max_length=32)),
                ('name', models.CharField(blank=True, max_length=256)),
                ('text', models.TextField(blank=True)),
                ('payload', models.JSONField()),
                ('namespace', models.CharField(blank=True, max_length=256)),
                ('metadata', models.JSONField(default=dict)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('utc_offset', models.SmallIntegerField(default=0)),
                ('received_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('token_count', models.PositiveIntegerField(default=0)),
                ('extract', models.BooleanField(default=True)),
                ('source_key', models.CharField(blank=True, max_length=64)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('session', 'position'), name='one_message_per_position'), models.UniqueConstraint(condition=models.Q(('source_key', ''), _negated=True), fields=('session', 'source_key'), name='one_message_per_source')],
            },
        ),
        migrations.CreateModel(
            name='StepMemory',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('step', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memories', to='memories.step')),
                ('memory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='steps', to='memories.memory')),
                ('version', models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('message', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='decisions', to='memories.message')),
                ('start', models.PositiveIntegerField()),
                ('end', models.PositiveIntegerField()),
                ('outcome', models.CharField(choices=[('added', 'Added'), ('reinforced', 'Reinforced'), ('replaced', 'Replaced'), ('flagged', 'Flagged'), ('outdated', 'Outdated'), ('quarantined', 'Quarantined'), ('refused', 'Refused'), ('dropped', 'Dropped')], max_length=16)),
                ('reason', models.CharField(max_length=16)),
                ('method', models.CharField(choices=[('rules', 'Rules'), ('model', 'Model')], max_length=8)),
                ('memory', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='memories.memory')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.BigAutoField(primary_key=True, serialize=False)),
                ('current_until', models.DateTimeField(null=True)),
                ('model_key', models.BigIntegerField(null=True)),
                ('audience', models.ForeignKey(db_constraint=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='memories.subject')),
                ('traits', models.BinaryField()),
                ('sketches', models.BinaryField(null=True)),
                ('memory', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='entry', to='memories.memory')),
                ('message', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='entry', to='memories.message')),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memories.subject')),
                ('text_key', models.BigIntegerField()),
                ('terms_key', models.BigIntegerField()),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('model_key', None)), fields=['id'], name='entry_backlog')],
            },
        ),
        migrations.CreateModel(
            name='Source',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memories.subject')),
                ('memory', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='sources', to='memories.memory')),
                ('message', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='uses', to='memories.message')),
                ('parent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='uses', to='memories.memory')),
                ('start', models.PositiveIntegerField(default=0)),
                ('end', models.PositiveIntegerField(default=0)),
                ('version', models.PositiveIntegerField(default=1)),
                ('corrected', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Chunk',
            fields=[
                ('id', models.BigAutoField(primary_key=True, serialize=False)),
                ('entry', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='chunks', to='memories.entry')),
                ('model', models.TextField()),
                ('vector', pgvector.django.halfvec.HalfVectorField()),
            ],
        ),
        migrations.CreateModel(
            name='Posting',
            fields=[
                ('pk', models.CompositePrimaryKey('term', 'audience_id', 'entry_id', 'count', blank=True, editable=False, primary_key=True, serialize=False)),
                ('term', models.BigIntegerField()),
                ('entry', models.ForeignKey(db_constraint=False, on_delete=django.db.models.deletion.CASCADE, related_name='postings', to='memories.entry')),
                ('audience_id', models.UUIDField()),
                ('count', models.SmallIntegerField()),
            ],
        ),
    ]
