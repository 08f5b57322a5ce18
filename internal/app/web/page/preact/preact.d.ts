// The part of Preact that the page uses. preact.js is dist/preact.module.js of version 10.29.8, without its source map's line.

export interface VNode {
  readonly type: unknown;
}

export type Child = VNode | string | number | boolean | null | undefined | Child[];

/** Describes an element. A string among the children only ever becomes text. */
export function h(tag: keyof HTMLElementTagNameMap, properties: Record<string, unknown>, ...children: Child[]): VNode;

/** Changes as little in the parent as it takes to match the description. */
export function render(description: Child, parent: Element): void;
