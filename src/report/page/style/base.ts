import { css } from './css';

export const BASE = css`
  :root {
    color-scheme: light dark;
    --page: light-dark(#f6f7f9, #101318);
    --card: light-dark(#fff, #181c23);
    --sunken: light-dark(#eff1f4, #222731);
    --line: light-dark(#dde1e7, #303743);
    --text: light-dark(#1a1f27, #e4e8ee);
    --muted: light-dark(#59626f, #9ba5b4);
    --accent: light-dark(#1f57c9, #86b1ff);
    --accent-soft: light-dark(#e9f0fe, #1b2941);
    --green: light-dark(#146c3a, #66d494);
    --green-soft: light-dark(#dff3e6, #16321f);
    --red: light-dark(#bb2430, #ff8f94);
    --red-soft: light-dark(#fde7e8, #3d1c20);
    --amber: light-dark(#835400, #f0c060);
    --amber-soft: light-dark(#fdf0d0, #382c11);
    --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, 'Liberation Mono', monospace;
  }
  :root[data-theme='light'] {
    color-scheme: light;
  }
  :root[data-theme='dark'] {
    color-scheme: dark;
  }
  .passed {
    --tone: var(--green);
    --tone-soft: var(--green-soft);
  }
  .failed {
    --tone: var(--red);
    --tone-soft: var(--red-soft);
  }
  .errored {
    --tone: var(--amber);
    --tone-soft: var(--amber-soft);
  }
  * {
    box-sizing: border-box;
    margin: 0;
    min-width: 0;
  }
  body {
    display: grid;
    grid-template: auto minmax(0, 1fr) / clamp(340px, 29vw, 460px) minmax(0, 1fr);
    height: 100dvh;
    background: var(--page);
    color: var(--text);
    font:
      14px/1.5 system-ui,
      -apple-system,
      'Segoe UI',
      Roboto,
      'Liberation Sans',
      sans-serif;
    overflow-wrap: anywhere;
  }
  #waiting {
    grid-column: 1 / -1;
    padding: 24px;
  }
  main {
    overflow-y: auto;
    padding: 18px max(28px, calc((100% - 1500px) / 2)) 48px 28px;
  }
  ul,
  ol {
    padding: 0;
    list-style: none;
  }
  h1 {
    font-size: 17px;
  }
  h2 {
    font-size: 21px;
    line-height: 1.3;
  }
  h5 {
    color: var(--muted);
    font-size: 12px;
    font-weight: 600;
  }
  section {
    margin-top: 22px;
  }
  section > h3 {
    margin-bottom: 8px;
    font-size: 14px;
  }
  pre,
  code,
  kbd {
    font: 12.5px/1.55 var(--mono);
  }
  pre,
  .prose,
  .notice {
    white-space: pre-wrap;
  }
  a,
  .link {
    color: var(--accent);
  }
  button,
  input,
  select {
    padding: 4px 10px;
    border: 1px solid var(--line);
    border-radius: 6px;
    background: var(--card);
    color: inherit;
    font: inherit;
  }
  button,
  summary {
    cursor: pointer;
  }
  ::placeholder {
    color: var(--muted);
  }
  button:hover {
    border-color: var(--muted);
  }
  button.link {
    padding: 0;
    border: 0;
    background: none;
    text-decoration: underline;
  }
  button.more {
    display: block;
    margin: 8px auto;
    color: var(--accent);
    font-size: 13px;
  }
  :focus-visible {
    outline: 2px solid var(--accent);
    outline-offset: 2px;
  }
  h2:focus-visible,
  span:focus-visible {
    outline: none;
  }
  .muted {
    color: var(--muted);
    font-size: 13px;
  }
  .card {
    padding: 12px 14px;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--card);
  }
  .list > li + li {
    margin-top: 10px;
    padding-top: 10px;
    border-top: 1px solid var(--line);
  }
  .badge {
    flex: none;
    padding: 1px 8px;
    border-radius: 10px;
    background: var(--tone-soft);
    color: var(--tone);
    font-size: 12px;
    font-weight: 600;
    white-space: nowrap;
  }
  .notice {
    margin: 8px 0;
    padding: 7px 12px;
    border-left: 3px solid var(--tone);
    border-radius: 4px;
    background: var(--tone-soft);
  }
  .switch {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
  }
  .switch button {
    padding: 3px 9px;
    font-size: 13px;
  }
  .switch [aria-pressed='true'] {
    border-color: var(--accent);
    background: var(--accent-soft);
    color: var(--accent);
  }
  header {
    grid-column: 1 / -1;
    background: var(--card);
  }
  .top {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 4px 12px;
    padding: 10px 16px;
  }
  .top .badge {
    text-transform: uppercase;
  }
  h1 a {
    color: inherit;
    text-decoration: none;
  }
  .theme {
    margin-left: auto;
    color: var(--muted);
    font-size: 12px;
  }
  .shares {
    display: flex;
    gap: 2px;
    height: 3px;
  }
  .shares span {
    min-width: 4px;
    background: var(--tone);
  }
  .alerts {
    max-height: 30vh;
    overflow-y: auto;
    padding: 0 16px;
    border-bottom: 1px solid var(--line);
  }
  @media (max-width: 860px) {
    body {
      display: block;
      height: auto;
    }
    main {
      overflow: visible;
      padding: 16px 12px 40px;
    }
    .top {
      padding: 10px 12px;
    }
    h1 {
      order: 1;
      width: 100%;
    }
    .top .muted {
      order: 2;
    }
  }
`;
