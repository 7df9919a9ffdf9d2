import Reporter from '../dist/hosts/jest/reporter/reporter';

export = Reporter;
