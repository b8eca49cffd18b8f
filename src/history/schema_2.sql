-- How a run fared at its gates; null for one that had none. Runs from before this column count as passed.
ALTER TABLE runs ADD COLUMN gates TEXT CHECK (gates IN ('passed', 'failed', 'accepted'));
UPDATE runs SET gates = 'passed';

-- What a build needs for a model that has an error only because the given sizes do not fit it.
ALTER TABLE files ADD COLUMN needs TEXT;

ALTER TABLE files ADD COLUMN error_id TEXT;
