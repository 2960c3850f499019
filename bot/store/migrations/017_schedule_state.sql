-- What a schedule keeps between its runs: see ScheduleState in schedules.py.
ALTER TABLE schedules ADD COLUMN state JSON TEXT NOT NULL DEFAULT '{}';
