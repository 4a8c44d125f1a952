-- The schema that the migrations make, for reading only. They give the reasons.
-- `UPDATE_GOLDEN=1 pytest tests/shared/test_schema.py` writes this file.

CREATE TABLE admissions (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    kind text NOT NULL,
    value text NOT NULL,
    role text NOT NULL,
    repo_ids integer[],
    group_ids jsonb NOT NULL DEFAULT '{}'::jsonb,
    UNIQUE (kind, value, tenant_id),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    CHECK (kind = ANY (ARRAY['domain'::text, 'group'::text])),
    CHECK (role = ANY (ARRAY['read'::text, 'write'::text, 'admin'::text]))
);
CREATE POLICY tenant ON admissions AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON admissions TO gyrus_service;

CREATE TABLE anchor_checks (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    state text NOT NULL,
    PRIMARY KEY (repo_id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON anchor_checks AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON anchor_checks AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
GRANT DELETE, INSERT, SELECT, UPDATE ON anchor_checks TO gyrus_service;

CREATE TABLE anchors (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    note_id text COLLATE "C" NOT NULL,
    def_key text COLLATE "C" NOT NULL,
    repo_id integer NOT NULL,
    path text COLLATE "C" NOT NULL,
    symbol text NOT NULL,
    explicit boolean NOT NULL,
    versions jsonb NOT NULL,
    standing jsonb NOT NULL,
    PRIMARY KEY (tenant_id, note_id, def_key),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX anchors_by_key ON anchors USING btree (repo_id, def_key);
CREATE POLICY tenant ON anchors AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON anchors AS RESTRICTIVE FOR ALL USING (COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true) AND ( SELECT true FROM notes WHERE ((notes.tenant_id = anchors.tenant_id) AND (notes.id = anchors.note_id))));
GRANT DELETE, INSERT, SELECT, UPDATE ON anchors TO gyrus_service;

CREATE TABLE answers (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    id text COLLATE "C" NOT NULL,
    member_id integer NOT NULL DEFAULT current_member(),
    repo_ids integer[] NOT NULL,
    note_ids text[] NOT NULL,
    question text NOT NULL,
    reply text NOT NULL,
    why_private text,
    shared boolean NOT NULL DEFAULT false,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    expires_at timestamp with time zone NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, member_id) REFERENCES members(tenant_id, id) ON DELETE CASCADE,
    CHECK (NOT shared OR why_private IS NULL)
);
CREATE INDEX answers_by_member ON answers USING btree (tenant_id, member_id);
CREATE POLICY tenant ON answers AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY audience ON answers AS RESTRICTIVE FOR ALL USING ((shared OR (member_id = ( SELECT current_member() AS current_member))) AND (expires_at > now()) AND COALESCE((repo_ids <@ ( SELECT granted_repos() AS granted_repos)), true) AND (cardinality(note_ids) = ( SELECT count(*) AS count FROM notes WHERE ((notes.tenant_id = answers.tenant_id) AND (notes.id = ANY (answers.note_ids))))));
GRANT DELETE, INSERT, SELECT, UPDATE ON answers TO gyrus_service;

CREATE TABLE api_keys (
    id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    digest bytea NOT NULL,
    label text NOT NULL,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    monthly_cap double precision,
    member_id integer NOT NULL,
    role text NOT NULL,
    repo_ids integer[],
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    last_used_at timestamp with time zone,
    prefix text,
    requests_per_minute integer,
    is_first boolean NOT NULL DEFAULT false,
    confirmed_until timestamp with time zone,
    UNIQUE (digest),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, member_id) REFERENCES members(tenant_id, id) ON DELETE CASCADE,
    CHECK (monthly_cap >= 0::double precision),
    CHECK (role = ANY (ARRAY['read'::text, 'write'::text, 'admin'::text]))
);
CREATE INDEX api_keys_by_member ON api_keys USING btree (tenant_id, member_id);
CREATE UNIQUE INDEX api_keys_for_sign_in ON api_keys USING btree (member_id) WHERE confirmed_until IS NOT NULL;
CREATE POLICY tenant ON api_keys AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON api_keys TO gyrus_service;

CREATE TABLE audit_entries (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    at timestamp with time zone NOT NULL DEFAULT now(),
    member text NOT NULL,
    key_id integer,
    grants integer[],
    action text NOT NULL,
    tool text,
    repos text[] NOT NULL DEFAULT '{}'::text[],
    asked jsonb NOT NULL DEFAULT '{}'::jsonb,
    status smallint NOT NULL,
    request_id text NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE INDEX audit_entries_by_age ON audit_entries USING btree (tenant_id, at);
CREATE INDEX audit_entries_by_member ON audit_entries USING btree (tenant_id, member, id);
CREATE POLICY tenant ON audit_entries AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON audit_entries AS RESTRICTIVE FOR SELECT USING ((( SELECT granted_repos() AS granted_repos) IS NULL) OR ((grants <@ ( SELECT granted_repos() AS granted_repos)) AND (status < 400)));
GRANT INSERT, SELECT ON audit_entries TO gyrus_service;

CREATE TABLE authorizations (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    key_id integer NOT NULL,
    client_id text NOT NULL,
    client_name text NOT NULL,
    audience text NOT NULL,
    role text NOT NULL,
    redirect_uri text,
    code_challenge text,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    renewed_at timestamp with time zone NOT NULL DEFAULT now(),
    UNIQUE (tenant_id, id),
    PRIMARY KEY (id),
    FOREIGN KEY (key_id) REFERENCES api_keys(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE INDEX authorizations_by_key ON authorizations USING btree (tenant_id, key_id);
CREATE POLICY tenant ON authorizations AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON authorizations TO gyrus_service;

CREATE TABLE backlog_marks (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    space text COLLATE "C" NOT NULL,
    versions bytea,
    sequence bigint NOT NULL DEFAULT '-1'::integer,
    PRIMARY KEY (repo_id, space),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON backlog_marks AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON backlog_marks TO gyrus_service;

CREATE TABLE blobs (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    key text COLLATE "C" NOT NULL,
    size bigint NOT NULL,
    language text,
    reason text,
    entropy double precision,
    layout bytea,
    format smallint NOT NULL DEFAULT 1,
    PRIMARY KEY (repo_id, key),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX blobs_unread ON blobs USING btree (repo_id) WHERE reason = 'unreadable'::text;
CREATE POLICY tenant ON blobs AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON blobs TO gyrus_service;

CREATE TABLE check_settings (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    organisation_id integer NOT NULL,
    terms jsonb NOT NULL,
    key_id integer,
    PRIMARY KEY (organisation_id),
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON check_settings AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON check_settings TO gyrus_service;

CREATE TABLE collaborator_lists (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    organisation_id integer NOT NULL,
    repo_id integer NOT NULL,
    forge_id bigint NOT NULL,
    path text NOT NULL,
    route text NOT NULL,
    due_at timestamp with time zone NOT NULL DEFAULT now(),
    read_at timestamp with time zone,
    error text,
    PRIMARY KEY (tenant_id, repo_id),
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES forge_rights(tenant_id, organisation_id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX collaborator_lists_by_turn ON collaborator_lists USING btree (tenant_id, organisation_id, due_at);
CREATE POLICY tenant ON collaborator_lists AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON collaborator_lists AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
GRANT DELETE, INSERT, SELECT, UPDATE ON collaborator_lists TO gyrus_service;

CREATE TABLE commits (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    hash text COLLATE "C" NOT NULL,
    parents text[] COLLATE "C" NOT NULL,
    author text NOT NULL,
    email text NOT NULL,
    authored_at timestamp with time zone NOT NULL,
    committed_at timestamp with time zone NOT NULL,
    message text NOT NULL,
    rank bigint NOT NULL,
    mainline boolean NOT NULL,
    state text NOT NULL,
    headroom integer,
    redo boolean NOT NULL DEFAULT false,
    sequence bigint NOT NULL DEFAULT 0,
    is_placed boolean NOT NULL DEFAULT true,
    PRIMARY KEY (repo_id, hash),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX commits_by_rank ON commits USING btree (repo_id, rank, hash);
CREATE INDEX commits_by_sequence ON commits USING btree (repo_id, sequence);
CREATE INDEX commits_unplaced ON commits USING btree (repo_id) WHERE NOT is_placed;
CREATE INDEX commits_unread ON commits USING btree (repo_id) WHERE state = ANY (ARRAY['baseline'::text, 'unreadable'::text]);
CREATE INDEX commits_waiting ON commits USING btree (repo_id, rank, hash) WHERE state = 'pending'::text OR redo;
CREATE POLICY tenant ON commits AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON commits TO gyrus_service;

CREATE TABLE embedded_files (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    space text COLLATE "C" NOT NULL,
    path text COLLATE "C" NOT NULL,
    blob text COLLATE "C" NOT NULL,
    whole boolean NOT NULL,
    PRIMARY KEY (repo_id, space, path, blob),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON embedded_files AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON embedded_files TO gyrus_service;

CREATE TABLE file_changes (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    commit text COLLATE "C" NOT NULL,
    path text COLLATE "C" NOT NULL,
    change text NOT NULL,
    blob text COLLATE "C",
    mode integer,
    old_path text COLLATE "C",
    old_blob text COLLATE "C",
    old_mode integer,
    own boolean NOT NULL,
    PRIMARY KEY (repo_id, commit, path),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX file_changes_by_path ON file_changes USING btree (path, repo_id);
CREATE POLICY tenant ON file_changes AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON file_changes TO gyrus_service;

CREATE TABLE file_vectors (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    number integer NOT NULL,
    space text COLLATE "C" NOT NULL,
    path text COLLATE "C" NOT NULL,
    embedding halfvec(384),
    PRIMARY KEY (repo_id, number, space),
    FOREIGN KEY (repo_id, number) REFERENCES file_versions(repo_id, number) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX file_vectors_by_nearness ON file_vectors USING hnsw (embedding halfvec_ip_ops);
CREATE POLICY tenant ON file_vectors AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON file_vectors AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
GRANT DELETE, INSERT, SELECT, UPDATE ON file_vectors TO gyrus_service;

CREATE TABLE file_versions (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    path text COLLATE "C" NOT NULL,
    blob text COLLATE "C" NOT NULL,
    variant text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    context_of text COLLATE "C",
    UNIQUE (repo_id, number),
    PRIMARY KEY (repo_id, path, blob, variant),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX file_versions_by_context ON file_versions USING btree (repo_id, context_of) WHERE context_of IS NOT NULL;
CREATE POLICY tenant ON file_versions AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON file_versions TO gyrus_service;

CREATE TABLE forge_grants (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    organisation_id integer NOT NULL,
    subject text NOT NULL,
    reason text NOT NULL,
    repo_ids integer[] NOT NULL,
    valid_until timestamp with time zone NOT NULL,
    list_id integer,
    FOREIGN KEY (tenant_id, list_id) REFERENCES collaborator_lists(tenant_id, repo_id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES forge_rights(tenant_id, organisation_id) ON DELETE CASCADE
);
CREATE INDEX forge_grants_by_list ON forge_grants USING btree (tenant_id, list_id);
CREATE INDEX forge_grants_by_subject ON forge_grants USING btree (tenant_id, organisation_id, subject);
CREATE POLICY tenant ON forge_grants AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON forge_grants TO gyrus_service;

CREATE TABLE forge_rights (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    organisation_id integer NOT NULL,
    issuer text NOT NULL,
    read_at timestamp with time zone,
    valid_until timestamp with time zone,
    requests integer,
    error text,
    PRIMARY KEY (tenant_id, organisation_id),
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON forge_rights AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON forge_rights TO gyrus_service;

CREATE TABLE git_credentials (
    id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    organisation_id integer,
    url text NOT NULL,
    username text NOT NULL,
    sealed bytea NOT NULL,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    app_id text,
    UNIQUE (organisation_id),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations(tenant_id, id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX git_credentials_by_url ON git_credentials USING btree (tenant_id, url) WHERE organisation_id IS NULL;
CREATE POLICY tenant ON git_credentials AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON git_credentials AS RESTRICTIVE FOR ALL USING (( SELECT granted_repos() AS granted_repos) IS NULL);
GRANT DELETE, INSERT, SELECT, UPDATE ON git_credentials TO gyrus_service;

CREATE TABLE identities (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    member_id integer NOT NULL,
    issuer text NOT NULL,
    subject text NOT NULL,
    name text NOT NULL,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    domain text,
    groups text[] NOT NULL DEFAULT '{}'::text[],
    confirmed_until timestamp with time zone,
    sealed bytea,
    check_at timestamp with time zone,
    group_ids jsonb NOT NULL DEFAULT '{}'::jsonb,
    UNIQUE (tenant_id, issuer, subject),
    UNIQUE (tenant_id, member_id, issuer),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, member_id) REFERENCES members(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX identities_to_check ON identities USING btree (check_at) WHERE check_at IS NOT NULL;
CREATE UNIQUE INDEX identities_for_sign_in ON identities USING btree (member_id) WHERE confirmed_until IS NOT NULL;
CREATE POLICY tenant ON identities AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON identities TO gyrus_service;

CREATE TABLE jobs (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer,
    kind text NOT NULL,
    lane text NOT NULL,
    priority smallint NOT NULL,
    state text NOT NULL DEFAULT 'queued'::text,
    round integer NOT NULL DEFAULT 1,
    attempts integer NOT NULL DEFAULT 0,
    due_at timestamp with time zone DEFAULT now(),
    lease uuid,
    lease_until timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    done integer NOT NULL DEFAULT 0,
    total integer NOT NULL DEFAULT 0,
    error text,
    space text,
    claimed_at timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    request_id text,
    queued_at timestamp with time zone NOT NULL DEFAULT now(),
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    key text NOT NULL DEFAULT ''::text,
    finished_at timestamp with time zone,
    UNIQUE NULLS NOT DISTINCT (tenant_id, repo_id, kind, key),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX jobs_by_turn ON jobs USING btree (tenant_id, lane, claimed_at);
CREATE INDEX jobs_due ON jobs USING btree (lane, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_queued_tips ON jobs USING btree (tenant_id) WHERE kind = 'tip'::text AND state = 'queued'::text;
CREATE TRIGGER announce AFTER INSERT OR UPDATE ON jobs FOR EACH ROW WHEN (new.due_at <= now() AND new.lease IS NULL) EXECUTE FUNCTION announce_job();
CREATE TRIGGER note_queued BEFORE UPDATE OF state ON jobs FOR EACH ROW WHEN (old.state <> 'queued'::text AND new.state = 'queued'::text) EXECUTE FUNCTION note_queued();
CREATE POLICY tenant ON jobs AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON jobs TO gyrus_service;

CREATE TABLE judge_answers (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    digest bytea NOT NULL,
    source text COLLATE "C" NOT NULL,
    answer text,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, digest, source),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE INDEX judge_answers_by_age ON judge_answers USING btree (created_at, tenant_id);
CREATE POLICY tenant ON judge_answers AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON judge_answers TO gyrus_service;

CREATE TABLE manifests (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    commit text COLLATE "C" NOT NULL,
    files jsonb NOT NULL,
    PRIMARY KEY (repo_id, commit),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON manifests AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON manifests TO gyrus_service;

CREATE TABLE masking (
    version integer NOT NULL,
    PRIMARY KEY (version)
);

CREATE TABLE members (
    id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    name text NOT NULL,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    removed_at timestamp with time zone,
    UNIQUE (tenant_id, id),
    UNIQUE (tenant_id, name),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE POLICY tenant ON members AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON members TO gyrus_service;

CREATE TABLE memory_scopes (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    scope text COLLATE "C" NOT NULL,
    active_at timestamp with time zone NOT NULL,
    quick_at timestamp with time zone NOT NULL,
    full_at timestamp with time zone NOT NULL,
    merged_through bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant_id, scope),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE POLICY tenant ON memory_scopes AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON memory_scopes TO gyrus_service;

CREATE TABLE memory_states (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    version bigint NOT NULL DEFAULT 0,
    clock timestamp with time zone,
    PRIMARY KEY (tenant_id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE POLICY tenant ON memory_states AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON memory_states TO gyrus_service;

CREATE TABLE mentions (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    note_id text COLLATE "C" NOT NULL,
    entity text COLLATE "C" NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    scope text COLLATE "C" NOT NULL,
    written_at timestamp with time zone NOT NULL,
    PRIMARY KEY (tenant_id, note_id, entity),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX mentions_by_entity ON mentions USING btree (tenant_id, scope, entity, written_at);
CREATE POLICY tenant ON mentions AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY audience ON mentions AS RESTRICTIVE FOR ALL USING (( SELECT ((current_member() IS NULL) AND (granted_repos() IS NULL))) OR ( SELECT true FROM notes WHERE ((notes.tenant_id = mentions.tenant_id) AND (notes.id = mentions.note_id))));
GRANT DELETE, INSERT, SELECT, UPDATE ON mentions TO gyrus_service;

CREATE TABLE note_conflicts (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    note_id text COLLATE "C" NOT NULL,
    other_id text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    settled boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant_id, note_id, other_id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, other_id) REFERENCES notes(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX note_conflicts_by_other ON note_conflicts USING btree (tenant_id, other_id);
CREATE POLICY tenant ON note_conflicts AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY audience ON note_conflicts AS RESTRICTIVE FOR ALL USING (( SELECT true FROM notes WHERE ((notes.tenant_id = note_conflicts.tenant_id) AND (notes.id = note_conflicts.note_id))) AND ( SELECT true FROM notes WHERE ((notes.tenant_id = note_conflicts.tenant_id) AND (notes.id = note_conflicts.other_id))));
GRANT DELETE, INSERT, SELECT, UPDATE ON note_conflicts TO gyrus_service;

CREATE TABLE notes (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    id text COLLATE "C" NOT NULL,
    arrival bigint NOT NULL GENERATED BY DEFAULT AS IDENTITY,
    version bigint NOT NULL,
    scope text COLLATE "C" NOT NULL,
    visibility text NOT NULL,
    repo_id integer,
    member_id integer,
    author text NOT NULL,
    source text NOT NULL,
    key text COLLATE "C",
    text text NOT NULL,
    tags text[] NOT NULL,
    created_at timestamp with time zone NOT NULL,
    commit text COLLATE "C",
    anchored boolean NOT NULL,
    stale boolean NOT NULL,
    tier text NOT NULL,
    importance double precision NOT NULL,
    boost double precision NOT NULL,
    pinned boolean NOT NULL,
    uses integer NOT NULL,
    readers integer[] NOT NULL,
    used_at timestamp with time zone NOT NULL,
    last_recall text,
    due_at timestamp with time zone,
    archived_as text,
    replaced_by text COLLATE "C",
    corrects text COLLATE "C",
    is_merge boolean NOT NULL,
    kept_apart boolean NOT NULL,
    history jsonb NOT NULL,
    model text,
    embedding halfvec,
    words tsvector,
    original jsonb,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, member_id) REFERENCES members(tenant_id, id) ON DELETE SET NULL (member_id),
    CHECK (repo_id IS NOT NULL OR visibility <> 'repository'::text),
    CHECK (visibility = ANY (ARRAY['private'::text, 'repository'::text, 'tenant'::text]))
);
CREATE INDEX notes_by_date ON notes USING btree (tenant_id, scope, created_at, id);
CREATE INDEX notes_by_key ON notes USING btree (tenant_id, scope, key) WHERE key IS NOT NULL;
CREATE INDEX notes_by_repo ON notes USING btree (tenant_id, repo_id) WHERE repo_id IS NOT NULL;
CREATE INDEX notes_by_successor ON notes USING btree (tenant_id, replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX notes_by_version ON notes USING btree (tenant_id, version);
CREATE INDEX notes_due ON notes USING btree (tenant_id, scope, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX notes_forgotten ON notes USING btree (tenant_id, scope, version) WHERE archived_as = 'forgotten'::text;
CREATE INDEX notes_in_buffers ON notes USING btree (tenant_id, scope, member_id) WHERE tier = ANY (ARRAY['working'::text, 'episodic'::text]);
CREATE INDEX notes_unfinished ON notes USING btree (tenant_id, scope) WHERE model IS NULL OR NOT anchored;
CREATE TRIGGER bury AFTER DELETE ON notes REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION bury_notes();
CREATE TRIGGER erase BEFORE DELETE ON notes FOR EACH ROW WHEN (old.visibility <> 'private'::text) EXECUTE FUNCTION erase_note();
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON notes FOR EACH ROW EXECUTE FUNCTION stamp_note();
CREATE TRIGGER unplace AFTER UPDATE ON notes FOR EACH ROW WHEN ((new.archived_as = ANY (ARRAY['forgotten'::text, 'superseded'::text, 'merged'::text])) AND new.archived_as IS DISTINCT FROM old.archived_as) EXECUTE FUNCTION unplace();
CREATE POLICY tenant ON notes AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY audience ON notes AS RESTRICTIVE FOR ALL USING ((visibility = 'tenant'::text) OR (COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true) AND ((visibility = 'repository'::text) OR COALESCE((member_id = ( SELECT current_member() AS current_member)), (( SELECT current_member() AS current_member) IS NULL)))));
GRANT DELETE, INSERT, SELECT, UPDATE ON notes TO gyrus_service;

CREATE TABLE operator_entries (
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    at timestamp with time zone NOT NULL DEFAULT now(),
    member text NOT NULL,
    action text NOT NULL,
    asked jsonb NOT NULL,
    status smallint NOT NULL,
    request_id text NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE operator_keys (
    name text NOT NULL,
    digest bytea NOT NULL,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    UNIQUE (digest),
    PRIMARY KEY (name)
);

CREATE TABLE organisations (
    id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    name text NOT NULL,
    forge text NOT NULL,
    url text NOT NULL,
    api_url text NOT NULL,
    path text NOT NULL,
    selection jsonb NOT NULL,
    dismissed bigint[] NOT NULL DEFAULT '{}'::bigint[],
    skipped jsonb NOT NULL DEFAULT '[]'::jsonb,
    attempts integer NOT NULL DEFAULT 0,
    limited_until timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
    bookmark jsonb,
    listed_at timestamp with time zone,
    error text,
    UNIQUE (tenant_id, id),
    UNIQUE (tenant_id, name),
    UNIQUE (tenant_id, url),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE POLICY tenant ON organisations AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON organisations AS RESTRICTIVE FOR ALL USING (( SELECT granted_repos() AS granted_repos) IS NULL);
GRANT DELETE, INSERT, SELECT, UPDATE ON organisations TO gyrus_service;

CREATE TABLE overlay_blobs (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    member_id integer NOT NULL DEFAULT current_member(),
    used_at timestamp with time zone NOT NULL DEFAULT now(),
    key text COLLATE "C" NOT NULL,
    size bigint NOT NULL,
    language text,
    reason text,
    pieces bytea,
    PRIMARY KEY (repo_id, member_id, key),
    FOREIGN KEY (tenant_id, member_id) REFERENCES members(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON overlay_blobs AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY own ON overlay_blobs AS RESTRICTIVE FOR ALL USING (member_id = ( SELECT current_member() AS current_member));
GRANT DELETE, INSERT, SELECT, UPDATE ON overlay_blobs TO gyrus_service;

CREATE TABLE overlays (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    member_id integer NOT NULL DEFAULT current_member(),
    used_at timestamp with time zone NOT NULL DEFAULT now(),
    id text COLLATE "C" NOT NULL,
    digest text COLLATE "C" NOT NULL,
    commit text COLLATE "C" NOT NULL,
    pack uuid NOT NULL,
    format smallint NOT NULL,
    surroundings jsonb NOT NULL,
    blobs text[] NOT NULL,
    files jsonb NOT NULL,
    symbols jsonb NOT NULL,
    message text NOT NULL,
    warnings jsonb NOT NULL,
    is_reviewed boolean NOT NULL DEFAULT false,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    UNIQUE (tenant_id, repo_id, id),
    PRIMARY KEY (repo_id, id),
    FOREIGN KEY (tenant_id, member_id) REFERENCES members(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id, pack) REFERENCES packs(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE INDEX overlays_by_digest ON overlays USING btree (repo_id, member_id, digest);
CREATE INDEX overlays_by_pack ON overlays USING btree (repo_id, pack);
CREATE POLICY tenant ON overlays AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY own ON overlays AS RESTRICTIVE FOR ALL USING (member_id = ( SELECT current_member() AS current_member));
GRANT DELETE, INSERT, SELECT, UPDATE ON overlays TO gyrus_service;

CREATE TABLE pack_chunks (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    pack uuid NOT NULL,
    number integer NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (repo_id, pack, number),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id, pack) REFERENCES packs(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON pack_chunks AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON pack_chunks TO gyrus_service;

CREATE TABLE packs (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    id uuid NOT NULL,
    parent uuid,
    size bigint NOT NULL,
    created_at timestamp with time zone NOT NULL DEFAULT clock_timestamp(),
    UNIQUE (tenant_id, repo_id, id),
    PRIMARY KEY (repo_id, id),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id, parent) REFERENCES packs(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE INDEX packs_by_parent ON packs USING btree (repo_id, parent) WHERE parent IS NOT NULL;
CREATE POLICY tenant ON packs AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON packs TO gyrus_service;

CREATE TABLE pieces (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    digest bytea NOT NULL,
    text text NOT NULL,
    symbol text NOT NULL,
    kind text NOT NULL,
    ordinal integer NOT NULL,
    condition text NOT NULL,
    depth smallint NOT NULL,
    head boolean NOT NULL,
    PRIMARY KEY (repo_id, digest),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON pieces AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON pieces TO gyrus_service;

CREATE TABLE placements (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    note_id text COLLATE "C" NOT NULL,
    scope text COLLATE "C" NOT NULL,
    arrival bigint NOT NULL,
    specialist_id text COLLATE "C",
    released boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant_id, note_id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, specialist_id) REFERENCES specialists(tenant_id, id) ON DELETE SET NULL (specialist_id)
);
CREATE INDEX placements_by_specialist ON placements USING btree (tenant_id, specialist_id, arrival) WHERE specialist_id IS NOT NULL;
CREATE INDEX placements_loose ON placements USING btree (tenant_id, scope, arrival) WHERE specialist_id IS NULL;
CREATE TRIGGER unlearn AFTER DELETE ON placements FOR EACH ROW WHEN (old.specialist_id IS NOT NULL) EXECUTE FUNCTION unlearn();
CREATE POLICY tenant ON placements AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY audience ON placements AS RESTRICTIVE FOR ALL USING (( SELECT ((current_member() IS NULL) AND (granted_repos() IS NULL))) OR ( SELECT true FROM notes WHERE ((notes.tenant_id = placements.tenant_id) AND (notes.id = placements.note_id))));
GRANT DELETE, INSERT, SELECT, UPDATE ON placements TO gyrus_service;

CREATE TABLE pull_requests (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    number integer NOT NULL,
    round integer NOT NULL,
    described jsonb NOT NULL,
    report_id text,
    state text NOT NULL,
    error text,
    marker text NOT NULL,
    comment_id bigint,
    comment text,
    updated_at timestamp with time zone NOT NULL DEFAULT now(),
    PRIMARY KEY (repo_id, number),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON pull_requests AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON pull_requests AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
GRANT DELETE, INSERT, SELECT, UPDATE ON pull_requests TO gyrus_service;

CREATE TABLE push_reviews (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    terms jsonb NOT NULL,
    member_id integer,
    key_id integer,
    PRIMARY KEY (repo_id),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON push_reviews AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON push_reviews AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
GRANT DELETE, INSERT, SELECT, UPDATE ON push_reviews TO gyrus_service;

CREATE TABLE pushed_commits (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    commit text COLLATE "C" NOT NULL,
    PRIMARY KEY (repo_id, commit),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON pushed_commits AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON pushed_commits AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
GRANT DELETE, INSERT, SELECT, UPDATE ON pushed_commits TO gyrus_service;

CREATE TABLE refs (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    name text COLLATE "C" NOT NULL,
    commit text COLLATE "C" NOT NULL,
    PRIMARY KEY (repo_id, name),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON refs AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON refs TO gyrus_service;

CREATE TABLE relations (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    note_id text COLLATE "C" NOT NULL,
    subject text COLLATE "C" NOT NULL,
    relation text NOT NULL,
    object text COLLATE "C" NOT NULL,
    subject_name text NOT NULL,
    object_name text NOT NULL,
    scope text COLLATE "C" NOT NULL,
    written_at timestamp with time zone NOT NULL,
    PRIMARY KEY (tenant_id, note_id, subject, relation, object),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX relations_by_object ON relations USING btree (tenant_id, scope, object, written_at);
CREATE INDEX relations_by_subject ON relations USING btree (tenant_id, scope, subject, written_at);
CREATE POLICY tenant ON relations AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY audience ON relations AS RESTRICTIVE FOR ALL USING (( SELECT ((current_member() IS NULL) AND (granted_repos() IS NULL))) OR ( SELECT true FROM notes WHERE ((notes.tenant_id = relations.tenant_id) AND (notes.id = relations.note_id))));
GRANT DELETE, INSERT, SELECT, UPDATE ON relations TO gyrus_service;

CREATE TABLE removed_repos (
    id integer NOT NULL,
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    name text NOT NULL,
    source text NOT NULL,
    forge_id bigint,
    root text,
    tip text,
    local_only boolean NOT NULL,
    removed_at timestamp with time zone NOT NULL DEFAULT now(),
    holder_id integer NOT NULL,
    shared_with integer[] NOT NULL DEFAULT '{}'::integer[],
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE INDEX removed_repos_by_holder ON removed_repos USING btree (tenant_id, holder_id);
CREATE POLICY tenant ON removed_repos AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON removed_repos AS RESTRICTIVE FOR ALL USING COALESCE((ARRAY[id, holder_id] && ( SELECT granted_repos() AS granted_repos)), true);
GRANT DELETE, INSERT, SELECT, UPDATE ON removed_repos TO gyrus_service;

CREATE TABLE report_changes (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    id text COLLATE "C" NOT NULL,
    commit text COLLATE "C" NOT NULL,
    change text NOT NULL,
    file text NOT NULL,
    old_file text,
    symbol text NOT NULL,
    def_key text,
    line integer,
    diff text NOT NULL,
    diff_is_whole boolean NOT NULL,
    opaque boolean NOT NULL,
    digest text NOT NULL,
    signals jsonb NOT NULL,
    signal_risk double precision NOT NULL,
    step text NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    reruns integer NOT NULL DEFAULT 0,
    screening jsonb,
    ruling jsonb,
    risk double precision NOT NULL,
    verdict text NOT NULL DEFAULT 'unjudged'::text,
    judged_by text,
    reason text,
    error text,
    report_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (report_id, id),
    FOREIGN KEY (tenant_id, repo_id, report_id) REFERENCES reports(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE INDEX report_changes_by_commit ON report_changes USING btree (report_id, commit);
CREATE POLICY tenant ON report_changes AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON report_changes AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
CREATE POLICY own ON report_changes AS RESTRICTIVE FOR ALL USING ((( SELECT current_member() AS current_member) IS NULL) OR ( SELECT true FROM reports WHERE (reports.id = report_changes.report_id)));
GRANT DELETE, INSERT, SELECT, UPDATE ON report_changes TO gyrus_service;

CREATE TABLE report_commits (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    commit text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    parents text[] NOT NULL,
    author text NOT NULL,
    date timestamp with time zone NOT NULL,
    message text NOT NULL,
    assessed boolean NOT NULL DEFAULT false,
    basis text,
    signals jsonb NOT NULL DEFAULT '[]'::jsonb,
    signal_risk double precision NOT NULL DEFAULT 0,
    signal_flag boolean NOT NULL DEFAULT false,
    risk double precision NOT NULL DEFAULT 0,
    flagged boolean NOT NULL DEFAULT false,
    verdict text NOT NULL DEFAULT 'unjudged'::text,
    error text,
    unreconciled boolean NOT NULL DEFAULT false,
    attempts integer NOT NULL DEFAULT 0,
    summary text,
    reconcile_error text,
    report_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (report_id, commit),
    FOREIGN KEY (tenant_id, repo_id, report_id) REFERENCES reports(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE INDEX report_commits_reusable ON report_commits USING btree (repo_id, commit, basis);
CREATE POLICY tenant ON report_commits AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON report_commits AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
CREATE POLICY own ON report_commits AS RESTRICTIVE FOR ALL USING ((( SELECT current_member() AS current_member) IS NULL) OR ( SELECT true FROM reports WHERE (reports.id = report_commits.report_id)));
GRANT DELETE, INSERT, SELECT, UPDATE ON report_commits TO gyrus_service;

CREATE TABLE report_exchanges (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    subject text COLLATE "C" NOT NULL,
    purpose text NOT NULL,
    key text COLLATE "C" NOT NULL,
    model text NOT NULL,
    shown jsonb NOT NULL,
    answer jsonb,
    error text,
    reused boolean NOT NULL DEFAULT false,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    report_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id, repo_id, report_id) REFERENCES reports(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE INDEX report_exchanges_by_report ON report_exchanges USING btree (report_id);
CREATE INDEX report_exchanges_by_subject ON report_exchanges USING btree (repo_id, subject);
CREATE POLICY tenant ON report_exchanges AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON report_exchanges AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
CREATE POLICY own ON report_exchanges AS RESTRICTIVE FOR ALL USING ((( SELECT current_member() AS current_member) IS NULL) OR ( SELECT true FROM reports WHERE (reports.id = report_exchanges.report_id)));
GRANT DELETE, INSERT, SELECT, UPDATE ON report_exchanges TO gyrus_service;

CREATE TABLE report_findings (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    report_id text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    commit text COLLATE "C" NOT NULL,
    change_id text COLLATE "C",
    rule text NOT NULL,
    file text NOT NULL,
    line integer NOT NULL,
    message text NOT NULL,
    risk double precision NOT NULL,
    other_repo_id integer,
    note_id text COLLATE "C",
    PRIMARY KEY (report_id, "position"),
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, other_repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id, report_id) REFERENCES reports(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE INDEX report_findings_by_commit ON report_findings USING btree (report_id, commit);
CREATE INDEX report_findings_by_note ON report_findings USING btree (tenant_id, note_id) WHERE note_id IS NOT NULL;
CREATE INDEX report_findings_by_other ON report_findings USING btree (other_repo_id) WHERE other_repo_id IS NOT NULL;
CREATE POLICY tenant ON report_findings AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY audience ON report_findings AS RESTRICTIVE FOR ALL USING (( SELECT true FROM reports WHERE (reports.id = report_findings.report_id)) AND ((note_id IS NULL) OR ( SELECT true FROM notes WHERE ((notes.tenant_id = report_findings.tenant_id) AND (notes.id = report_findings.note_id)))));
CREATE POLICY granted ON report_findings AS RESTRICTIVE FOR ALL USING (COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true) AND COALESCE((other_repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true));
GRANT DELETE, INSERT, SELECT, UPDATE ON report_findings TO gyrus_service;

CREATE TABLE reports (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    id text COLLATE "C" NOT NULL,
    range text NOT NULL,
    head text NOT NULL,
    pushed_ref text,
    basis text NOT NULL,
    gap text,
    warnings jsonb NOT NULL,
    models jsonb NOT NULL,
    thorough boolean NOT NULL,
    member_id integer,
    key_id integer,
    cap double precision NOT NULL,
    reserved double precision NOT NULL DEFAULT 0,
    cost double precision NOT NULL DEFAULT 0,
    calls integer NOT NULL DEFAULT 0,
    input_tokens bigint NOT NULL DEFAULT 0,
    output_tokens bigint NOT NULL DEFAULT 0,
    status text NOT NULL DEFAULT 'running'::text,
    problem text,
    created_at timestamp with time zone NOT NULL DEFAULT clock_timestamp(),
    finished_at timestamp with time zone,
    overlay_id text COLLATE "C",
    is_checked boolean NOT NULL DEFAULT false,
    check_error text,
    pull_request jsonb,
    UNIQUE (tenant_id, repo_id, id),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id, overlay_id) REFERENCES overlays(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE INDEX reports_by_age ON reports USING btree (tenant_id, created_at);
CREATE INDEX reports_by_overlay ON reports USING btree (repo_id, overlay_id) WHERE overlay_id IS NOT NULL;
CREATE POLICY tenant ON reports AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON reports AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
CREATE POLICY own ON reports AS RESTRICTIVE FOR ALL USING ((overlay_id IS NULL) OR (pull_request IS NOT NULL) OR (( SELECT current_member() AS current_member) IS NULL) OR (member_id = ( SELECT current_member() AS current_member)));
GRANT DELETE, INSERT, SELECT, UPDATE ON reports TO gyrus_service;

CREATE TABLE repos (
    id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    name text NOT NULL,
    source text NOT NULL,
    pool text NOT NULL DEFAULT 'default'::text,
    scope jsonb NOT NULL DEFAULT '{}'::jsonb,
    recipe text,
    default_branch text,
    tip text,
    generation integer NOT NULL DEFAULT 0,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    organisation_id integer,
    forge_id bigint,
    listed jsonb,
    upstream text,
    refs_digest text,
    fetched_at timestamp with time zone,
    checked_at timestamp with time zone,
    check_error text,
    check_due_at timestamp with time zone NOT NULL DEFAULT now() + '00:01:00'::interval,
    mailmap text,
    root text,
    adopted boolean NOT NULL DEFAULT false,
    versions_numbered integer NOT NULL DEFAULT 0,
    formats text,
    is_rebuilding boolean NOT NULL DEFAULT false,
    heads text[] NOT NULL DEFAULT '{}'::text[],
    summary_of text,
    UNIQUE (organisation_id, forge_id),
    UNIQUE (tenant_id, id),
    UNIQUE (tenant_id, name),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations(tenant_id, id) ON DELETE CASCADE
);
CREATE TRIGGER forget_answers AFTER DELETE ON repos FOR EACH ROW EXECUTE FUNCTION forget_answers();
CREATE TRIGGER forget_judge_answers AFTER DELETE ON repos REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION forget_judge_answers();
CREATE TRIGGER quota AFTER INSERT ON repos FOR EACH ROW EXECUTE FUNCTION repo_added();
CREATE POLICY tenant ON repos AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON repos AS RESTRICTIVE FOR ALL USING COALESCE((id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
GRANT DELETE, INSERT, SELECT, UPDATE ON repos TO gyrus_service;

CREATE TABLE segment_vectors (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    segment uuid NOT NULL,
    space text COLLATE "C" NOT NULL,
    pack uuid NOT NULL,
    lacking integer NOT NULL,
    space_vectors integer NOT NULL,
    changes integer NOT NULL DEFAULT 0,
    PRIMARY KEY (repo_id, segment, space),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id, pack) REFERENCES packs(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON segment_vectors AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON segment_vectors TO gyrus_service;

CREATE TABLE segments (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    pack uuid NOT NULL,
    format smallint NOT NULL,
    versions bytea NOT NULL,
    is_past boolean NOT NULL,
    needs_purge boolean NOT NULL DEFAULT false,
    PRIMARY KEY (repo_id, pack),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id, pack) REFERENCES packs(tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON segments AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON segments TO gyrus_service;

CREATE TABLE sessions (
    digest bytea NOT NULL,
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    key_id integer NOT NULL,
    is_link boolean NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    PRIMARY KEY (digest),
    FOREIGN KEY (key_id) REFERENCES api_keys(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE INDEX sessions_by_key ON sessions USING btree (tenant_id, key_id);
CREATE POLICY tenant ON sessions AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT ON sessions TO gyrus_service;

CREATE TABLE snapshots (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    commit text COLLATE "C" NOT NULL,
    id uuid NOT NULL,
    versions bytea NOT NULL,
    format smallint NOT NULL,
    generation integer NOT NULL,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    PRIMARY KEY (repo_id, commit),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON snapshots AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON snapshots TO gyrus_service;

CREATE TABLE specialists (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    id text COLLATE "C" NOT NULL,
    scope text COLLATE "C" NOT NULL,
    visibility text NOT NULL,
    repo_id integer,
    member_id integer,
    name text NOT NULL DEFAULT ''::text,
    triggers bigint[] NOT NULL DEFAULT '{}'::bigint[],
    words text[] NOT NULL DEFAULT '{}'::text[],
    model text,
    centroid bytea,
    revision integer NOT NULL DEFAULT 0,
    spawned_at timestamp with time zone NOT NULL,
    woken_at timestamp with time zone,
    wakes bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, member_id) REFERENCES members(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX specialists_by_scope ON specialists USING btree (tenant_id, scope);
CREATE POLICY tenant ON specialists AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY audience ON specialists AS RESTRICTIVE FOR ALL USING ((visibility = 'tenant'::text) OR (COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true) AND ((visibility = 'repository'::text) OR COALESCE((member_id = ( SELECT current_member() AS current_member)), (( SELECT current_member() AS current_member) IS NULL)))));
GRANT DELETE, INSERT, SELECT, UPDATE ON specialists TO gyrus_service;

CREATE TABLE spent_first_keys (
    digest bytea NOT NULL,
    PRIMARY KEY (digest)
);

CREATE TABLE summaries (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    scope text COLLATE "C" NOT NULL,
    visibility text NOT NULL,
    repo_id integer,
    member_id integer,
    month date NOT NULL,
    notes integer NOT NULL,
    digest text NOT NULL,
    text text NOT NULL,
    writer text,
    UNIQUE NULLS NOT DISTINCT (tenant_id, scope, month, visibility, repo_id, member_id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, member_id) REFERENCES members(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON summaries AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY audience ON summaries AS RESTRICTIVE FOR ALL USING ((visibility = 'tenant'::text) OR (COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true) AND ((visibility = 'repository'::text) OR COALESCE((member_id = ( SELECT current_member() AS current_member)), (( SELECT current_member() AS current_member) IS NULL)))));
GRANT DELETE, INSERT, SELECT, UPDATE ON summaries TO gyrus_service;

CREATE TABLE symbol_changes (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    commit text COLLATE "C" NOT NULL,
    def_key text COLLATE "C" NOT NULL,
    change text NOT NULL,
    edited boolean NOT NULL,
    path text COLLATE "C" NOT NULL,
    symbol text NOT NULL,
    kind text NOT NULL,
    blob text COLLATE "C",
    old_blob text COLLATE "C",
    old_key text COLLATE "C",
    old_path text COLLATE "C",
    old_symbol text,
    PRIMARY KEY (repo_id, commit, def_key, change),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX symbol_changes_by_key ON symbol_changes USING btree (repo_id, def_key);
CREATE INDEX symbol_changes_by_old_key ON symbol_changes USING btree (repo_id, old_key) WHERE old_key IS NOT NULL;
CREATE POLICY tenant ON symbol_changes AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON symbol_changes TO gyrus_service;

CREATE TABLE tenants (
    id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    name text NOT NULL,
    created_at timestamp with time zone NOT NULL DEFAULT now(),
    monthly_cap double precision,
    git_hosts text[],
    local_roots text[],
    requests_per_minute integer NOT NULL DEFAULT 120000,
    requests_per_day integer NOT NULL DEFAULT 20000000,
    max_repos integer NOT NULL DEFAULT 10000,
    max_keys integer NOT NULL DEFAULT 10000,
    audit_days integer NOT NULL DEFAULT 90,
    deleted_at timestamp with time zone,
    domains text[] NOT NULL DEFAULT '{}'::text[],
    groups text[] NOT NULL DEFAULT '{}'::text[],
    UNIQUE (name),
    PRIMARY KEY (id),
    CHECK (monthly_cap >= 0::double precision)
);
CREATE POLICY tenant ON tenants AS PERMISSIVE FOR ALL USING (id = ( SELECT current_tenant() AS current_tenant));
GRANT SELECT ON tenants TO gyrus_service;

CREATE TABLE tokens (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    digest bytea NOT NULL,
    authorization_id integer NOT NULL,
    kind text NOT NULL,
    role text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    is_spent boolean NOT NULL DEFAULT false,
    PRIMARY KEY (digest),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, authorization_id) REFERENCES authorizations(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX tokens_by_authorization ON tokens USING btree (tenant_id, authorization_id);
CREATE POLICY tenant ON tokens AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON tokens TO gyrus_service;

CREATE TABLE tombstones (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    id text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    final boolean NOT NULL,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE INDEX tombstones_by_version ON tombstones USING btree (tenant_id, version);
CREATE POLICY tenant ON tombstones AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON tombstones TO gyrus_service;

CREATE TABLE usage (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    month date NOT NULL,
    key_id integer NOT NULL,
    role text NOT NULL,
    model text NOT NULL,
    calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost double precision NOT NULL,
    PRIMARY KEY (tenant_id, month, key_id, role, model),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE
);
CREATE POLICY tenant ON usage AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT INSERT, SELECT, UPDATE ON usage TO gyrus_service;

CREATE TABLE vector_backlog (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    space text COLLATE "C" NOT NULL,
    is_past boolean NOT NULL,
    path text COLLATE "C" NOT NULL,
    blob text COLLATE "C" NOT NULL,
    role text,
    priority bigint NOT NULL,
    lease uuid,
    PRIMARY KEY (repo_id, path, blob, space, is_past),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX vector_backlog_in_order ON vector_backlog USING btree (repo_id, space, is_past, priority, path, blob);
CREATE POLICY tenant ON vector_backlog AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON vector_backlog TO gyrus_service;

CREATE TABLE vector_purges (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    path text COLLATE "C" NOT NULL,
    PRIMARY KEY (repo_id, path),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON vector_purges AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON vector_purges TO gyrus_service;

CREATE TABLE vector_spaces (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    space text COLLATE "C" NOT NULL,
    hosted boolean NOT NULL,
    dimensions integer NOT NULL,
    centres bytea,
    gain double precision,
    tip text,
    completed_at timestamp with time zone,
    vectors integer NOT NULL DEFAULT 0,
    PRIMARY KEY (repo_id, space),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE POLICY tenant ON vector_spaces AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON vector_spaces TO gyrus_service;

CREATE TABLE vectors (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    space text COLLATE "C" NOT NULL,
    passage bytea NOT NULL,
    path text COLLATE "C" NOT NULL,
    def_key text COLLATE "C" NOT NULL,
    embedding halfvec NOT NULL,
    sketch bigint NOT NULL DEFAULT 0,
    content bytea,
    PRIMARY KEY (repo_id, space, passage),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX vectors_by_content ON vectors USING btree (tenant_id, content) WHERE content IS NOT NULL;
CREATE INDEX vectors_by_path ON vectors USING btree (path, repo_id);
CREATE INDEX vectors_by_symbol ON vectors USING btree (repo_id, space, def_key);
CREATE POLICY tenant ON vectors AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
GRANT DELETE, INSERT, SELECT, UPDATE ON vectors TO gyrus_service;

CREATE TABLE vocabulary (
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    repo_id integer NOT NULL,
    term bigint NOT NULL,
    weight smallint NOT NULL,
    PRIMARY KEY (repo_id, term),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX vocabulary_by_term ON vocabulary USING btree (tenant_id, term);
CREATE POLICY tenant ON vocabulary AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON vocabulary AS RESTRICTIVE FOR ALL USING COALESCE((repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])), true);
GRANT DELETE, INSERT, SELECT, UPDATE ON vocabulary TO gyrus_service;

CREATE TABLE webhooks (
    id text NOT NULL,
    tenant_id integer NOT NULL DEFAULT current_tenant(),
    organisation_id integer,
    repo_id integer,
    sealed bytea NOT NULL,
    delivered_at timestamp with time zone,
    missed_at timestamp with time zone,
    UNIQUE (organisation_id),
    UNIQUE (repo_id),
    PRIMARY KEY (id),
    FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations(tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos(tenant_id, id) ON DELETE CASCADE,
    CHECK ((organisation_id IS NULL) <> (repo_id IS NULL))
);
CREATE POLICY tenant ON webhooks AS PERMISSIVE FOR ALL USING (tenant_id = ( SELECT current_tenant() AS current_tenant));
CREATE POLICY granted ON webhooks AS RESTRICTIVE FOR ALL USING ((( SELECT granted_repos() AS granted_repos) IS NULL) OR (repo_id = ANY (( SELECT granted_repos() AS granted_repos)::integer[])));
GRANT DELETE, INSERT, SELECT, UPDATE ON webhooks TO gyrus_service;

CREATE FUNCTION admitting_tenants(domain text, memberships text[])
 RETURNS SETOF integer
 LANGUAGE sql
 STABLE SECURITY DEFINER
BEGIN ATOMIC
 SELECT DISTINCT t.id
    FROM (admissions a
      JOIN tenants t ON ((t.id = a.tenant_id)))
   WHERE ((t.deleted_at IS NULL) AND (((a.kind = 'domain'::text) AND (a.value = admitting_tenants.domain)) OR ((a.kind = 'group'::text) AND (a.value = ANY (admitting_tenants.memberships)))));
END;

CREATE FUNCTION announce_job()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
BEGIN
    PERFORM pg_notify('gyrus_jobs', NEW.lane);
    RETURN NULL;
END $function$;

CREATE FUNCTION bury_notes()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$ BEGIN
    WITH raised AS (
        UPDATE memory_states SET version = version + 1
        WHERE tenant_id IN (SELECT tenant_id FROM gone JOIN tenants ON tenants.id = gone.tenant_id)
        RETURNING tenant_id, version
    )
    INSERT INTO tombstones SELECT tenant_id, gone.id, raised.version, false FROM gone JOIN raised USING (tenant_id)
    ON CONFLICT (tenant_id, id) DO UPDATE SET version = excluded.version;
    RETURN NULL;
END $function$;

CREATE FUNCTION check_repo_quota()
 RETURNS void
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT 1
    FROM tenants
   WHERE (tenants.id = current_tenant())
  FOR NO KEY UPDATE OF tenants;
 SELECT refuse(409, 'This tenant is being deleted.'::text) AS refuse
    FROM tenants
   WHERE ((tenants.id = current_tenant()) AND (tenants.deleted_at IS NOT NULL));
 SELECT refuse(402, (('This tenant is at its quota of repositories, which is '::text || tenants.max_repos) || '. Remove one, or ask the operator for more.'::text)) AS refuse
    FROM tenants
   WHERE ((tenants.id = current_tenant()) AND (tenants.max_repos < ( SELECT count(*) AS count
            FROM repos
           WHERE (repos.tenant_id = current_tenant()))));
END;

CREATE FUNCTION claim_identity_check(provider text, retry interval)
 RETURNS TABLE(tenant_id integer, id integer)
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 UPDATE identities SET check_at = (now() + claim_identity_check.retry)
   WHERE (identities.id = ( SELECT identities_1.id
            FROM identities identities_1
           WHERE ((identities_1.check_at <= now()) AND (identities_1.issuer = claim_identity_check.provider))
           ORDER BY identities_1.check_at
          LIMIT 1
          FOR NO KEY UPDATE OF identities_1 SKIP LOCKED))
   RETURNING identities.tenant_id,
     identities.id;
END;

CREATE FUNCTION claim_job(in_lane text, in_pool text, new_lease uuid, lease_time interval, passed_over integer[])
 RETURNS TABLE(id bigint, tenant_id integer, kind text, optional_repo_id integer, key text, round integer, attempts integer, error text, request_id text, waited interval, lease uuid)
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT pg_advisory_xact_lock(hashtext('gyrus claim'::text), hashtext(in_lane)) AS pg_advisory_xact_lock;
 WITH due AS MATERIALIZED (
          SELECT job.id,
             job.tenant_id,
             ((job.kind = 'tip'::text) AND (repos.tip IS NULL)) AS is_first_tip
            FROM (jobs job
              LEFT JOIN repos ON ((repos.id = job.repo_id)))
           WHERE ((job.lane = claim_job.in_lane) AND (job.due_at <= now()) AND (job.lease_until <= now()) AND ((claim_job.in_pool IS NULL) OR (repos.pool = claim_job.in_pool)) AND (job.tenant_id <> ALL (claim_job.passed_over)) AND ((job.key <> ''::text) OR (NOT (EXISTS ( SELECT
                    FROM jobs busy
                   WHERE (((busy.tenant_id = job.tenant_id) AND (busy.repo_id = job.repo_id) AND (busy.lane = job.lane) AND (busy.key = ''::text)) AND (busy.lease_until > now())))))))
         ), owners AS MATERIALIZED (
          SELECT waiting.tenant_id,
             ( SELECT max(jobs_1.claimed_at) AS max
                    FROM jobs jobs_1
                   WHERE ((jobs_1.tenant_id = waiting.tenant_id) AND (jobs_1.lane = claim_job.in_lane))) AS served_at,
             (EXISTS ( SELECT
                    FROM (jobs tip
                      JOIN repos ON ((repos.id = tip.repo_id)))
                   WHERE ((tip.tenant_id = waiting.tenant_id) AND (tip.kind = 'tip'::text) AND (tip.state = 'queued'::text) AND (repos.tip IS NULL) AND (repos.pool = claim_job.in_pool) AND (tip.due_at <= now()) AND (tip.error IS NULL) AND ((tip.lease_until <= now()) OR (tip.claimed_at > (now() - '00:01:00'::interval)))))) AS awaits_first_tips
            FROM ( SELECT DISTINCT due.tenant_id
                    FROM due) waiting
         ), next AS (
          SELECT job.id,
             job.tenant_id,
             job.repo_id,
             job.key
            FROM ((due
              JOIN owners USING (tenant_id))
              JOIN jobs job ON ((job.id = due.id)))
           WHERE ((job.due_at <= now()) AND (job.lease_until <= now()) AND ((job.priority = 0) OR (NOT owners.awaits_first_tips)))
           ORDER BY owners.served_at, job.priority, due.is_first_tip, job.due_at, job.id
          LIMIT 1
          FOR NO KEY UPDATE OF job SKIP LOCKED
         ), displaced AS (
          UPDATE jobs jobs_1 SET lease = NULL::uuid, lease_until = '1970-01-01 00:00:00+00'::timestamp with time zone
            FROM next next_1
           WHERE (((jobs_1.tenant_id = next_1.tenant_id) AND (jobs_1.repo_id = next_1.repo_id) AND (jobs_1.lane = claim_job.in_lane) AND (jobs_1.key = ''::text)) AND (next_1.key = ''::text) AND (jobs_1.id <> next_1.id) AND (jobs_1.lease IS NOT NULL))
         )
  UPDATE jobs SET state = 'queued'::text, lease = claim_job.new_lease, lease_until = (clock_timestamp() + claim_job.lease_time), claimed_at = clock_timestamp(), attempts =
         CASE
             WHEN (jobs.state = 'queued'::text) THEN (jobs.attempts + 1)
             ELSE 1
         END
    FROM next
   WHERE (jobs.id = next.id)
   RETURNING jobs.id,
     jobs.tenant_id,
     jobs.kind,
     jobs.repo_id,
     jobs.key,
     jobs.round,
     jobs.attempts,
     jobs.error,
     jobs.request_id,
     (jobs.claimed_at - jobs.due_at),
     jobs.lease;
END;

CREATE FUNCTION clear_answers()
 RETURNS void
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 DELETE FROM answers
   WHERE ((answers.expires_at <= now()) OR (cardinality(answers.note_ids) > ( SELECT count(*) AS count
            FROM notes
           WHERE ((notes.tenant_id = answers.tenant_id) AND (notes.id = ANY (answers.note_ids))))));
END;

CREATE FUNCTION clear_overlays(overlay_life interval, blob_life interval)
 RETURNS void
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 DELETE FROM packs
    USING (overlays
      JOIN members ON ((members.id = overlays.member_id)))
   WHERE ((packs.repo_id = overlays.repo_id) AND (packs.id = overlays.pack) AND ((overlays.used_at < (now() - clear_overlays.overlay_life)) OR (members.removed_at IS NOT NULL)));
 DELETE FROM jobs
   WHERE ((jobs.kind = 'report'::text) AND (NOT (EXISTS ( SELECT
            FROM reports
           WHERE (reports.id = (jobs.key COLLATE "C"))))));
 DELETE FROM overlay_blobs
   WHERE ((overlay_blobs.used_at < (now() - clear_overlays.blob_life)) AND ((overlay_blobs.repo_id, overlay_blobs.member_id, overlay_blobs.key) IN ( SELECT overlay_blobs_1.repo_id,
             overlay_blobs_1.member_id,
             overlay_blobs_1.key
            FROM overlay_blobs overlay_blobs_1
         EXCEPT
          SELECT overlays.repo_id,
             overlays.member_id,
             (unnest(overlays.blobs) COLLATE "C") AS unnest
            FROM overlays)));
END;

CREATE FUNCTION common_repos(one integer[], other integer[])
 RETURNS integer[]
 LANGUAGE plpgsql
 IMMUTABLE
AS $function$
BEGIN
    IF one IS NULL OR other IS NULL THEN
        RETURN coalesce(one, other);
    END IF;
    RETURN ARRAY(SELECT unnest(one) INTERSECT SELECT unnest(other) ORDER BY 1);
END $function$;

CREATE FUNCTION current_member()
 RETURNS integer
 LANGUAGE sql
 STABLE PARALLEL SAFE
RETURN (NULLIF(current_setting('gyrus.member'::text, true), ''::text))::integer;

CREATE FUNCTION current_tenant()
 RETURNS integer
 LANGUAGE sql
 STABLE PARALLEL SAFE
RETURN (NULLIF(current_setting('gyrus.tenant'::text, true), ''::text))::integer;

CREATE FUNCTION deleted_tenants()
 RETURNS SETOF integer
 LANGUAGE sql
 STABLE SECURITY DEFINER
BEGIN ATOMIC
 SELECT tenants.id
    FROM tenants
   WHERE (tenants.deleted_at IS NOT NULL);
END;

CREATE FUNCTION drop_deleted_tenant(tenant integer)
 RETURNS void
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 INSERT INTO spent_first_keys (digest)  SELECT api_keys.digest
            FROM api_keys
           WHERE (api_keys.is_first AND (api_keys.tenant_id = drop_deleted_tenant.tenant) AND (drop_deleted_tenant.tenant IN ( SELECT deleted_tenants() AS deleted_tenants))) ON CONFLICT DO NOTHING;
 DELETE FROM tenants
   WHERE ((tenants.id = drop_deleted_tenant.tenant) AND (tenants.deleted_at IS NOT NULL));
END;

CREATE FUNCTION due_lanes(lanes text[], pools text[])
 RETURNS text[]
 LANGUAGE sql
 STABLE SECURITY DEFINER
RETURN ARRAY(SELECT wanted.lane FROM UNNEST(due_lanes.lanes, due_lanes.pools) wanted(lane, pool), LATERAL (SELECT FROM jobs job WHERE ((job.lane = wanted.lane) AND (job.due_at <= now()) AND (job.lease_until <= now()) AND ((wanted.pool IS NULL) OR (wanted.pool = (SELECT repos.pool FROM repos WHERE (repos.id = job.repo_id))))) ORDER BY job.due_at LIMIT 1) found);

CREATE FUNCTION due_scopes(quick_every interval, full_when_idle interval, full_every interval)
 RETURNS TABLE(tenant_id integer, scope text, is_full boolean)
 LANGUAGE sql
 STABLE
BEGIN ATOMIC
 SELECT scopes.tenant_id,
     scopes.scope,
     due.is_full
    FROM (memory_scopes scopes
      JOIN memory_states state USING (tenant_id)),
     LATERAL ( SELECT COALESCE(state.clock, now()) AS moment) clock,
     LATERAL ( SELECT ((scopes.full_at <= (clock.moment - due_scopes.full_every)) OR ((scopes.full_at <= scopes.active_at) AND (scopes.active_at <= (clock.moment - due_scopes.full_when_idle)))) AS "?column?") due(is_full)
   WHERE (due.is_full OR (scopes.quick_at <= (clock.moment - due_scopes.quick_every)));
END;

CREATE FUNCTION end_session(wanted bytea, link boolean)
 RETURNS bytea
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 WITH ended AS (
          DELETE FROM sessions
           WHERE ((sessions.digest = end_session.wanted) AND (sessions.is_link = end_session.link))
           RETURNING sessions.digest,
             sessions.tenant_id,
             sessions.key_id,
             sessions.is_link,
             sessions.expires_at
         )
  SELECT k.digest
    FROM (ended s
      JOIN api_keys k ON (((k.id = s.key_id) AND (k.tenant_id = s.tenant_id))))
   WHERE (s.expires_at > now());
END;

CREATE FUNCTION enqueue_consolidations(quick_every interval, full_when_idle interval, full_every interval)
 RETURNS void
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 INSERT INTO jobs (tenant_id, kind, key, lane, priority)  SELECT due.tenant_id,
             'consolidation',
             due.scope,
             'memory',
             0
            FROM due_scopes(enqueue_consolidations.quick_every, enqueue_consolidations.full_when_idle, enqueue_consolidations.full_every) due(tenant_id, scope, is_full) ON CONFLICT(tenant_id, repo_id, kind, key) DO UPDATE SET state = 'queued'::text
   WHERE (jobs.state <> 'queued'::text);
END;

CREATE FUNCTION erase_evidence(report text, change_id text)
 RETURNS void
 LANGUAGE plpgsql
AS $function$
DECLARE
    erased CONSTANT text := 'Erased with a note that the model was shown. A rerun of the change asks again.';
    shown_with report_changes;
BEGIN
    -- The lock waits for a verdict that is being stored.
    SELECT * INTO shown_with FROM report_changes WHERE report_id = report AND id = change_id FOR NO KEY UPDATE;
    UPDATE report_exchanges SET key = '', error = erased,
        shown = shown || CASE purpose WHEN 'screen' THEN '{"questions": {}}' ELSE '{"data": []}' END::jsonb,
        answer = CASE purpose WHEN 'screen' THEN answer END
    WHERE report_id = report AND repo_id = shown_with.repo_id
        AND subject IN (shown_with.id, shown_with.commit) AND purpose <> 'follow';
    IF shown_with.ruling IS NULL THEN
        RETURN;
    END IF;
    -- Reconciling read this change's reason, and may have repeated it in any that it revised, and in the summary.
    UPDATE report_changes SET reason = erased,
        ruling = CASE id WHEN shown_with.id THEN jsonb_set(ruling, '{reason}', to_jsonb(erased)) ELSE ruling END
    WHERE report_id = report AND commit = shown_with.commit AND (id = shown_with.id OR reason <> ruling ->> 'reason');
    UPDATE report_commits SET summary = NULL WHERE report_id = report AND commit = shown_with.commit;
END $function$;

CREATE FUNCTION erase_note()
 RETURNS trigger
 LANGUAGE plpgsql
 SECURITY DEFINER
 SET search_path TO 'public', 'pg_temp'
AS $function$
BEGIN
    PERFORM erase_evidence(report_id, change_id) FROM report_findings
    WHERE tenant_id = OLD.tenant_id AND note_id = OLD.id AND change_id IS NOT NULL;
    RETURN OLD;
END $function$;

CREATE FUNCTION find_api_key(wanted bytea)
 RETURNS TABLE(key_id integer, tenant_id integer, member_id integer, role text, repo_ids integer[], member text, key_per_minute integer, tenant_per_minute integer, tenant_per_day integer, key_role text, is_signed_in boolean, audience text, by_forge boolean)
 LANGUAGE plpgsql
 STABLE SECURITY DEFINER
 SET search_path TO 'public', 'pg_temp'
AS $function$
BEGIN
    RETURN QUERY
    SELECT k.id, k.tenant_id, k.member_id, lesser_role(rights.role, bearer.role),
        CASE WHEN rights.repo_ids IS NOT NULL THEN rights.repo_ids || ARRAY(
            SELECT r.id FROM removed_repos r WHERE r.tenant_id = k.tenant_id AND r.shared_with && rights.repo_ids
        ) END,
        m.name, k.requests_per_minute, t.requests_per_minute, t.requests_per_day,
        rights.role, k.confirmed_until IS NOT NULL, bearer.audience, rights.by_forge
    FROM (
        SELECT id, NULL::text AS role, NULL::text AS audience FROM api_keys WHERE digest = wanted
        UNION ALL
        SELECT a.key_id, token.role, a.audience FROM tokens token JOIN authorizations a ON a.id = token.authorization_id
        WHERE token.digest = wanted AND token.kind = 'access' AND token.expires_at > now()
        LIMIT 1
    ) bearer
    JOIN api_keys k ON k.id = bearer.id JOIN members m ON m.id = k.member_id JOIN tenants t ON t.id = k.tenant_id,
    -- OFFSET has the repositories worked out once, and not at each mention above.
    LATERAL (SELECT * FROM key_rights(k.id) OFFSET 0) rights
    WHERE m.removed_at IS NULL AND t.deleted_at IS NULL;
END $function$;

CREATE FUNCTION find_operator(wanted bytea)
 RETURNS text
 LANGUAGE sql
 STABLE SECURITY DEFINER
RETURN (SELECT operator_keys.name FROM operator_keys WHERE (operator_keys.digest = find_operator.wanted));

CREATE FUNCTION find_session(wanted bytea)
 RETURNS bytea
 LANGUAGE sql
 STABLE SECURITY DEFINER
BEGIN ATOMIC
 SELECT k.digest
    FROM (sessions s
      JOIN api_keys k ON (((k.id = s.key_id) AND (k.tenant_id = s.tenant_id))))
   WHERE ((s.digest = find_session.wanted) AND (NOT s.is_link) AND (s.expires_at > now()));
END;

CREATE FUNCTION find_webhook(wanted text)
 RETURNS TABLE(tenant_id integer, sealed bytea)
 LANGUAGE sql
 STABLE SECURITY DEFINER
BEGIN ATOMIC
 SELECT webhooks.tenant_id,
     webhooks.sealed
    FROM webhooks
   WHERE (webhooks.id = find_webhook.wanted);
END;

CREATE FUNCTION forge_grants_of(tenant integer, member integer)
 RETURNS TABLE(reason text, repo_ids integer[])
 LANGUAGE sql
 STABLE
BEGIN ATOMIC
 SELECT g.reason,
     g.repo_ids
    FROM ((identities account
      JOIN forge_rights f ON (((f.tenant_id = forge_grants_of.tenant) AND (f.issuer = account.issuer))))
      JOIN forge_grants g ON (((g.tenant_id = forge_grants_of.tenant) AND (g.organisation_id = f.organisation_id) AND ((g.subject = account.subject) OR (g.subject = '*'::text)))))
   WHERE ((account.tenant_id = forge_grants_of.tenant) AND (account.member_id = forge_grants_of.member) AND (f.valid_until > now()) AND (g.valid_until > now()));
END;

CREATE FUNCTION forget_answers()
 RETURNS trigger
 LANGUAGE plpgsql
 SECURITY DEFINER
 SET search_path TO 'public', 'pg_temp'
AS $function$ BEGIN
    DELETE FROM answers WHERE tenant_id = OLD.tenant_id AND OLD.id = ANY (repo_ids);
    RETURN NULL;
END $function$;

CREATE FUNCTION forget_judge_answers()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
BEGIN
    DELETE FROM judge_answers WHERE tenant_id IN (SELECT tenant_id FROM deleted);
    RETURN NULL;
END $function$;

CREATE FUNCTION granted_repos()
 RETURNS integer[]
 LANGUAGE sql
 STABLE PARALLEL SAFE
RETURN (NULLIF(current_setting('gyrus.repos'::text, true), ''::text))::integer[];

CREATE FUNCTION key_rights(wanted integer)
 RETURNS TABLE(role text, repo_ids integer[], by_forge boolean)
 LANGUAGE sql
 STABLE
BEGIN ATOMIC
 SELECT lesser_role(k.role, s.role) AS lesser_role,
     common_repos(
         CASE
             WHEN (s.id IS DISTINCT FROM k.id) THEN k.repo_ids
             ELSE NULL::integer[]
         END,
         CASE
             WHEN forge.applies THEN member_repos(s.tenant_id, s.member_id, s.repo_ids)
             ELSE s.repo_ids
         END) AS common_repos,
     forge.applies
    FROM (api_keys k
      LEFT JOIN api_keys s ON (((s.member_id = k.member_id) AND (s.confirmed_until IS NOT NULL)))),
     LATERAL ( SELECT ((s.id IS NOT NULL) AND ((s.role <> 'admin'::text) OR (s.repo_ids IS NOT NULL)) AND (EXISTS ( SELECT
                    FROM forge_rights
                   WHERE (forge_rights.tenant_id = k.tenant_id)))) AS applies) forge
   WHERE ((k.id = key_rights.wanted) AND (k.revoked_at IS NULL) AND COALESCE((k.expires_at > now()), true) AND (s.revoked_at IS NULL) AND COALESCE((s.confirmed_until > now()), true));
END;

CREATE FUNCTION lesser_role(one text, other text)
 RETURNS text
 LANGUAGE sql
 IMMUTABLE
RETURN CASE WHEN ('read'::text = ANY (ARRAY[one, other])) THEN 'read'::text WHEN ('write'::text = ANY (ARRAY[one, other])) THEN 'write'::text ELSE one END;

CREATE FUNCTION member_repos(tenant integer, member integer, admitted integer[])
 RETURNS integer[]
 LANGUAGE plpgsql
 STABLE
AS $function$
DECLARE
    opened integer[] := ARRAY(SELECT DISTINCT unnest(repo_ids) FROM forge_grants_of(tenant, member));
BEGIN
    IF admitted = '{}' THEN
        RETURN opened;
    END IF;
    RETURN opened || ARRAY(
        SELECT id FROM repos r
        WHERE tenant_id = tenant AND (admitted IS NULL OR id IN (SELECT unnest(admitted)))
            AND NOT EXISTS (SELECT FROM forge_rights WHERE tenant_id = tenant AND organisation_id = r.organisation_id)
    );
END $function$;

CREATE FUNCTION note_queued()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
BEGIN
    NEW.queued_at = now();
    NEW.due_at = coalesce(NEW.due_at, now());
    RETURN NEW;
END $function$;

CREATE FUNCTION operator_change_tenant(operator_key bytea, tenant text, changes jsonb)
 RETURNS boolean
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT require_operator(operator_key) AS require_operator;
 UPDATE tenants t SET (monthly_cap, git_hosts, local_roots, domains, groups, requests_per_minute, requests_per_day, max_repos, max_keys, audit_days) = ( SELECT jsonb_populate_record.monthly_cap,
             jsonb_populate_record.git_hosts,
             jsonb_populate_record.local_roots,
             jsonb_populate_record.domains,
             jsonb_populate_record.groups,
             jsonb_populate_record.requests_per_minute,
             jsonb_populate_record.requests_per_day,
             jsonb_populate_record.max_repos,
             jsonb_populate_record.max_keys,
             jsonb_populate_record.audit_days
            FROM jsonb_populate_record(t.*, operator_change_tenant.changes) jsonb_populate_record(id, name, created_at, monthly_cap, git_hosts, local_roots, requests_per_minute, requests_per_day, max_repos, max_keys, audit_days, deleted_at, domains, groups))
   WHERE (t.name = operator_change_tenant.tenant)
   RETURNING true;
END;

CREATE FUNCTION operator_create_tenant(operator_key bytea, tenant text, admin text, key_digest bytea, key_prefix text)
 RETURNS integer
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT require_operator(operator_key) AS require_operator;
 WITH made AS (
          INSERT INTO tenants (name)
           VALUES (operator_create_tenant.tenant) ON CONFLICT DO NOTHING
           RETURNING tenants.id
         ), member AS (
          INSERT INTO members (tenant_id, name)  SELECT made.id,
                     operator_create_tenant.admin AS admin
                    FROM made
           RETURNING members.id,
             members.tenant_id
         )
  INSERT INTO api_keys (tenant_id, member_id, digest, prefix, label, role)  SELECT member.tenant_id,
             member.id,
             operator_create_tenant.key_digest AS key_digest,
             operator_create_tenant.key_prefix AS key_prefix,
             'made with the tenant',
             'admin'
            FROM member
   RETURNING api_keys.id;
END;

CREATE FUNCTION operator_delete_tenant(operator_key bytea, tenant text)
 RETURNS integer
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT require_operator(operator_key) AS require_operator;
 UPDATE tenants SET deleted_at = COALESCE(tenants.deleted_at, now())
   WHERE (tenants.name = operator_delete_tenant.tenant)
   RETURNING tenants.id;
END;

CREATE FUNCTION operator_list_entries(operator_key bytea)
 RETURNS SETOF operator_entries
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT require_operator(operator_key) AS require_operator;
 SELECT operator_entries.id,
     operator_entries.at,
     operator_entries.member,
     operator_entries.action,
     operator_entries.asked,
     operator_entries.status,
     operator_entries.request_id
    FROM operator_entries;
END;

CREATE FUNCTION operator_list_repos(operator_key bytea)
 RETURNS TABLE(tenant text, repo text, pool text)
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT require_operator(operator_key) AS require_operator;
 SELECT t.name,
     r.name,
     r.pool
    FROM (repos r
      JOIN tenants t ON ((t.id = r.tenant_id)));
END;

CREATE FUNCTION operator_list_tenants(operator_key bytea)
 RETURNS TABLE(name text, created_at timestamp with time zone, deleted_at timestamp with time zone, monthly_cap double precision, git_hosts text[], local_roots text[], domains text[], groups text[], requests_per_minute integer, requests_per_day integer, max_repos integer, max_keys integer, audit_days integer, repos bigint, members bigint, spent double precision)
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT require_operator(operator_key) AS require_operator;
 SELECT t.name,
     t.created_at,
     t.deleted_at,
     t.monthly_cap,
     t.git_hosts,
     t.local_roots,
     t.domains,
     t.groups,
     t.requests_per_minute,
     t.requests_per_day,
     t.max_repos,
     t.max_keys,
     t.audit_days,
     ( SELECT count(*) AS count
            FROM repos
           WHERE (repos.tenant_id = t.id)) AS count,
     ( SELECT count(*) AS count
            FROM members
           WHERE ((members.tenant_id = t.id) AND (members.removed_at IS NULL))) AS count,
     ( SELECT COALESCE(sum(usage.cost), (0)::double precision) AS "coalesce"
            FROM usage
           WHERE ((usage.tenant_id = t.id) AND (usage.month = (date_trunc('month'::text, now()))::date))) AS "coalesce"
    FROM tenants t;
END;

CREATE FUNCTION operator_move_repo(operator_key bytea, tenant text, repo text, to_pool text)
 RETURNS boolean
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT require_operator(operator_key) AS require_operator;
 UPDATE repos SET pool = operator_move_repo.to_pool
   WHERE ((repos.name = operator_move_repo.repo) AND (repos.tenant_id = ( SELECT tenants.id
            FROM tenants
           WHERE (tenants.name = operator_move_repo.tenant))))
   RETURNING true;
END;

CREATE FUNCTION operator_record(operator_key bytea, tenant text, did text, fields jsonb, code integer, request text)
 RETURNS void
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 SELECT require_operator(operator_key) AS require_operator;
 INSERT INTO operator_entries (member, action, asked, status, request_id)
   VALUES (('operator '::text || find_operator(operator_record.operator_key)), operator_record.did, operator_record.fields, operator_record.code, operator_record.request);
 INSERT INTO audit_entries (tenant_id, member, action, asked, status, request_id)  SELECT tenants.id,
             ('operator '::text || find_operator(operator_record.operator_key)),
             operator_record.did AS did,
             operator_record.fields AS fields,
             operator_record.code AS code,
             operator_record.request AS request
            FROM tenants
           WHERE (tenants.name = operator_record.tenant);
END;

CREATE FUNCTION pool_backlogs()
 RETURNS TABLE(pool text, repos bigint, stage text, queued bigint, failed bigint, lag double precision)
 LANGUAGE sql
 STABLE SECURITY DEFINER
BEGIN ATOMIC
 SELECT pools.pool,
     pools.repos,
     work.stage,
     work.queued,
     work.failed,
     work.lag
    FROM (( SELECT repos.pool,
             count(*) AS repos
            FROM repos
           GROUP BY repos.pool) pools
      LEFT JOIN ( SELECT repos.pool,
             jobs.kind AS stage,
             count(*) FILTER (WHERE (jobs.state = 'queued'::text)) AS queued,
             count(*) FILTER (WHERE (jobs.state = 'failed'::text)) AS failed,
             (EXTRACT(epoch FROM (now() - min(jobs.queued_at) FILTER (WHERE (jobs.state = 'queued'::text)))))::double precision AS lag
            FROM (jobs
              JOIN repos ON ((repos.id = jobs.repo_id)))
           WHERE (jobs.state = ANY (ARRAY['queued'::text, 'failed'::text]))
           GROUP BY repos.pool, jobs.kind) work USING (pool));
END;

CREATE FUNCTION prune_audit_log()
 RETURNS void
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 DELETE FROM operator_entries
   WHERE (operator_entries.at < (now() - '400 days'::interval));
 DELETE FROM audit_entries
   WHERE ((audit_entries.tenant_id, audit_entries.id) IN ( SELECT t.id,
             expired.id
            FROM tenants t,
             LATERAL ( SELECT audit_entries_1.id
                    FROM audit_entries audit_entries_1
                   WHERE ((audit_entries_1.tenant_id = t.id) AND (audit_entries_1.at < (now() - make_interval(days => t.audit_days))))
                   ORDER BY audit_entries_1.at
                  LIMIT 50000) expired));
END;

CREATE FUNCTION queue_outdated(in_pool text, current_formats text)
 RETURNS void
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 UPDATE jobs SET state = 'queued'::text, round = (jobs.round + 1), attempts = 0, due_at = now(), done = 0, total = 0
    FROM repos
   WHERE ((repos.id = jobs.repo_id) AND (repos.pool = queue_outdated.in_pool) AND (repos.tip IS NOT NULL) AND (repos.formats IS DISTINCT FROM queue_outdated.current_formats) AND (jobs.kind = 'tip'::text) AND (jobs.state = 'done'::text));
END;

CREATE FUNCTION refuse(status integer, detail text)
 RETURNS void
 LANGUAGE plpgsql
AS $function$
BEGIN
    RAISE USING ERRCODE = 'GY' || status, MESSAGE = detail;
END $function$;

CREATE FUNCTION repo_added()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
BEGIN
    PERFORM check_repo_quota();
    RETURN NULL;
END $function$;

CREATE FUNCTION require_operator(wanted bytea)
 RETURNS void
 LANGUAGE sql
BEGIN ATOMIC
 SELECT refuse(401, 'This operator key is not valid here.'::text) AS refuse
   WHERE (find_operator(wanted) IS NULL);
END;

CREATE FUNCTION resume_embedding(in_pool text, local_space text, usual_space text, restarted boolean)
 RETURNS void
 LANGUAGE sql
 SECURITY DEFINER
BEGIN ATOMIC
 UPDATE jobs SET state = 'queued'::text, round = (jobs.round + 1), attempts = 0, due_at = now(), done = 0, total = 0, error = NULL::text
    FROM repos
   WHERE ((repos.id = jobs.repo_id) AND (repos.pool = resume_embedding.in_pool) AND (((repos.scope ->> 'embed'::text))::boolean IS NOT FALSE) AND (jobs.lane = 'vectors'::text) AND (jobs.state = ANY (ARRAY['done'::text, 'failed'::text])) AND ((jobs.space <>
         CASE
             WHEN ((repos.scope ->> 'local_only'::text))::boolean THEN resume_embedding.local_space
             ELSE resume_embedding.usual_space
         END) OR ((jobs.state = 'failed'::text) AND resume_embedding.restarted)));
END;

CREATE FUNCTION stamp_note()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$ BEGIN
    SELECT version INTO NEW.version FROM memory_states WHERE tenant_id = NEW.tenant_id;
    IF TG_OP = 'INSERT' THEN  -- beside this trigger, a generated column would be worked out at every update
        NEW.words := to_tsvector('english', NEW.text);
    END IF;
    RETURN NEW;
END $function$;

CREATE FUNCTION tenants_to_reseal(key_id bytea)
 RETURNS SETOF integer
 LANGUAGE sql
 STABLE SECURITY DEFINER
BEGIN ATOMIC
 SELECT git_credentials.tenant_id
    FROM git_credentials
   WHERE (substr(git_credentials.sealed, 1, length(tenants_to_reseal.key_id)) <> tenants_to_reseal.key_id)
 UNION
  SELECT webhooks.tenant_id
    FROM webhooks
   WHERE (substr(webhooks.sealed, 1, length(tenants_to_reseal.key_id)) <> tenants_to_reseal.key_id);
END;

CREATE FUNCTION token_tenant(wanted bytea)
 RETURNS integer
 LANGUAGE sql
 STABLE SECURITY DEFINER
RETURN (SELECT tokens.tenant_id FROM tokens WHERE (tokens.digest = token_tenant.wanted));

CREATE FUNCTION unlearn()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$ BEGIN
    UPDATE specialists SET name = '', triggers = '{}', words = '{}', centroid = NULL, revision = revision + 1
    WHERE tenant_id = OLD.tenant_id AND id = OLD.specialist_id AND centroid IS NOT NULL;
    RETURN NULL;
END $function$;

CREATE FUNCTION unplace()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$ BEGIN
    DELETE FROM placements WHERE tenant_id = NEW.tenant_id AND note_id = NEW.id;
    RETURN NULL;
END $function$;
