import { testPostgresFrom } from './postgres-from';

testPostgresFrom();
