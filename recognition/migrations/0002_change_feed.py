from django.db import migrations

# A record that moves to another herd is a change in both. An event is listed with its animal's herd.
TRIGGERS = """
CREATE OR REPLACE FUNCTION note_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO recognition_change (herd_id, kind, record_id)
        SELECT DISTINCT herd, TG_ARGV[0], coalesce(NEW.id, OLD.id)::text
        FROM unnest(ARRAY[OLD.herd_id, NEW.herd_id]) AS herd WHERE herd IS NOT NULL;
    RETURN NULL;
END $$;
CREATE TRIGGER feed AFTER INSERT OR UPDATE OR DELETE ON herd_animal
    FOR EACH ROW EXECUTE FUNCTION note_change('animal');
CREATE TRIGGER feed AFTER INSERT OR DELETE ON recognition_sighting
    FOR EACH ROW EXECUTE FUNCTION note_change('sighting');
CREATE TRIGGER feed_updates AFTER UPDATE ON recognition_sighting FOR EACH ROW
    WHEN ((OLD.herd_id, OLD.status, OLD.animal_id, OLD.seen_at, OLD.reason, OLD.group, OLD.part_of_id)
        IS DISTINCT FROM (NEW.herd_id, NEW.status, NEW.animal_id, NEW.seen_at, NEW.reason, NEW.group, NEW.part_of_id))
    EXECUTE FUNCTION note_change('sighting');

CREATE OR REPLACE FUNCTION note_decision() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO recognition_change (herd_id, kind, record_id)
        SELECT herd_id, 'sighting', id::text FROM recognition_sighting WHERE id = NEW.sighting_id;
    RETURN NULL;
END $$;
CREATE TRIGGER feed AFTER INSERT ON recognition_decision FOR EACH ROW EXECUTE FUNCTION note_decision();

CREATE OR REPLACE FUNCTION note_tag() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO recognition_change (herd_id, kind, record_id)
        SELECT herd_id, 'animal', id::text FROM herd_animal WHERE id IN (OLD.animal_id, NEW.animal_id);
    RETURN NULL;
END $$;
CREATE TRIGGER feed AFTER UPDATE ON herd_tag FOR EACH ROW EXECUTE FUNCTION note_tag();

CREATE OR REPLACE FUNCTION note_event() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO recognition_change (herd_id, kind, record_id)
        SELECT herd_id, 'event', coalesce(NEW.id, OLD.id)::text FROM herd_animal
        WHERE id = coalesce(NEW.animal_id, OLD.animal_id);
    RETURN NULL;
END $$;
CREATE TRIGGER feed AFTER INSERT OR UPDATE OR DELETE ON herd_event FOR EACH ROW EXECUTE FUNCTION note_event();

CREATE OR REPLACE FUNCTION note_events_of_animal() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO recognition_change (herd_id, kind, record_id)
        SELECT DISTINCT herd, 'event', event.id::text
        FROM herd_event AS event, unnest(ARRAY[OLD.herd_id, NEW.herd_id]) AS herd WHERE event.animal_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER feed_events AFTER UPDATE ON herd_animal FOR EACH ROW
    WHEN ((OLD.herd_id, OLD.deleted_at) IS DISTINCT FROM (NEW.herd_id, NEW.deleted_at))
    EXECUTE FUNCTION note_events_of_animal();
"""


class Migration(migrations.Migration):
    dependencies = [("recognition", "0001_initial")]
    operations = [
        migrations.RunSQL(
            [TRIGGERS], "DROP FUNCTION note_change, note_decision, note_tag, note_event, note_events_of_animal CASCADE"
        )
    ]
