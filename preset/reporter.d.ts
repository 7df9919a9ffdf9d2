import Reporter from '../dist/jest/reporter/reporter';

export = Reporter;
