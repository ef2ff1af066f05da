// Building and updating the page. Text only ever goes in as text nodes, so no device can put markup here.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} [properties] or just its classes
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === 'string' ? { className: properties } : properties).append(...children);
  return made;
}

/** Leaves equal text alone, which keeps a selection and spares the layout. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @param {string} title @param {(Node | string)[]} children */
export function panel(title, ...children) {
  return element('section', { className: 'panel', ariaLabel: title }, element('h2', {}, title), ...children);
}

/** @param {string} text @param {() => unknown} onclick @param {string} [label] for a screen reader */
export function button(text, onclick, label) {
  return element('button', { type: 'button', onclick, ariaLabel: label ?? null }, text);
}

/** @param {string} text @param {HTMLElement} control */
export function labelled(text, control) {
  control.ariaLabel = text;
  return element('label', {}, element('span', {}, text), control);
}

/** A form that stays on the page. @param {string} className @param {() => unknown} submit @param {Node[]} children */
export function form(className, submit, ...children) {
  const made = element('form', className, ...children);
  made.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return made;
}

/**
 * Keeps the choice if it is still offered, else takes the first.
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 * @param {(value: string) => string} [describe]
 */
export function setOptions(select, values, describe = (value) => value) {
  if (values.length === select.length && values.every((value, index) => select.options[index].value === value)) return;
  const chosen = select.value;
  select.replaceChildren(...values.map((value) => new Option(describe(value), value, false, value === chosen)));
}

/**
 * @template Data
 * @typedef {object} Part a piece of the page that follows some data
 * @property {HTMLElement} root
 * @property {(data: Data) => void} update
 * @property {() => void} [close] ends its subscriptions
 */

/**
 * Keeps one part in `container` for each item. Parts are updated in place, so focus and typing survive.
 * @template Item
 * @param {HTMLElement} container
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => Part<Item>} create
 * @returns {(items: Item[]) => void}
 */
export function keyedList(container, keyOf, create) {
  /** @type {Map<string, Part<Item>>} */
  const parts = new Map();
  return (items) => {
    const wanted = new Map(items.map((item) => [keyOf(item), item]));
    for (const [key, part] of parts) {
      if (wanted.has(key)) continue;
      part.close?.();
      part.root.remove();
      parts.delete(key);
    }
    let next = container.firstChild;
    for (const [key, item] of wanted) {
      const part = parts.get(key) ?? create(item);
      parts.set(key, part);
      part.update(item);
      if (part.root === next) next = next.nextSibling;
      else container.insertBefore(part.root, next);
    }
  };
}

/** A colour of the theme, for canvases. @param {string} name */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

const NOTICE_MS = { good: 3000, lost: 10000 };
let noticeTimer = 0;

/** Shows a passing message. @param {string} text @param {'good' | 'lost'} [state] */
export function notify(text, state = 'good') {
  const notice = /** @type {HTMLElement} */ (document.getElementById('notice'));
  notice.textContent = text;
  notice.dataset.state = state;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), NOTICE_MS[state]);
}

/** @param {string} text */
export function copyButton(text) {
  const copy = () => {
    // navigator.clipboard is missing on plain HTTP, which is how other machines see this page.
    document.addEventListener('copy', (event) => {
      event.clipboardData?.setData('text/plain', text);
      event.preventDefault();
    }, { once: true });
    document.execCommand('copy');
    notify(`Copied ${text}`);
  };
  return button('Copy', copy, `Copy ${text}`);
}
