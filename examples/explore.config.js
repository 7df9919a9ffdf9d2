module.exports = { ...require('./jest.config'), roots: ['<rootDir>/examples/explore'] };
