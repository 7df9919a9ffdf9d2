import type { Script } from '../scripts/split-statements';

/** The extensions that only Supabase's own servers have. */
export const SUPABASE_ONLY =
  /^(create|comment\s+on|drop)\s+extension\s+(if\s+(not\s+)?exists\s+)?"?(http|pg_graphql|pg_net|pg_stat_statements|pgjwt|pgsodium|supabase_vault|wrappers)\b/i;

/** What Supabase has made before a project's first migration, as far as migrations refer to it. */
export const SUPABASE: Script = {
  name: 'the stand-in for Supabase',
  text: `
    create schema extensions;
    create schema auth;
    create schema storage;
    create extension pgcrypto with schema extensions;
    create extension "uuid-ossp" with schema extensions;
    alter database own set search_path = "$user", public, extensions;
    set search_path = "$user", public, extensions;
    set client_min_messages = error;
    create publication supabase_realtime;

    create table auth.users (
      id uuid primary key, instance_id uuid, aud text, role text, email text, phone text, encrypted_password text,
      email_confirmed_at timestamptz, invited_at timestamptz, last_sign_in_at timestamptz,
      confirmation_token text, recovery_token text, email_change text, email_change_token_new text,
      raw_app_meta_data jsonb, raw_user_meta_data jsonb, is_anonymous boolean not null default false,
      created_at timestamptz, updated_at timestamptz, banned_until timestamptz, deleted_at timestamptz);
    create function auth.jwt() returns jsonb language sql stable
      return nullif(current_setting('request.jwt.claims', true), '')::jsonb;
    create function auth.uid() returns uuid language sql stable
      return coalesce(nullif(current_setting('request.jwt.claim.sub', true), ''), auth.jwt() ->> 'sub')::uuid;
    create function auth.role() returns text language sql stable
      return coalesce(nullif(current_setting('request.jwt.claim.role', true), ''), auth.jwt() ->> 'role');
    create function auth.email() returns text language sql stable return auth.jwt() ->> 'email';

    create table storage.buckets (
      id text primary key, name text not null, owner uuid, public boolean default false, file_size_limit bigint,
      allowed_mime_types text[], avif_autodetection boolean default false, created_at timestamptz, updated_at timestamptz);
    create table storage.objects (
      id uuid primary key default gen_random_uuid(), bucket_id text references storage.buckets, name text, owner uuid,
      owner_id text, metadata jsonb, created_at timestamptz, updated_at timestamptz,
      path_tokens text[] generated always as (string_to_array(name, '/')) stored);
    alter table storage.objects enable row level security;
    create function storage.foldername(path text) returns text[] language sql immutable
      return (string_to_array(path, '/'))[:cardinality(string_to_array(path, '/')) - 1];
    create function storage.filename(path text) returns text language sql immutable return substring(path from '[^/]*$');
    create function storage.extension(path text) returns text language sql immutable return substring(path from '[^.]*$');

    grant usage on schema public, auth, storage, extensions to anon, authenticated, service_role;
    grant all on all tables in schema storage to anon, authenticated, service_role;
    alter default privileges in schema public grant all on tables to anon, authenticated, service_role;
    alter default privileges in schema public grant all on sequences to anon, authenticated, service_role;
    do $$ begin
      if not (select rolbypassrls from pg_roles where rolname = 'service_role') then alter role service_role bypassrls; end if;
    exception when insufficient_privilege or undefined_object then null; end $$;`,
};
