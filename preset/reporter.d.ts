import Reporter from '../dist/jest/reporter';

export = Reporter;
