// Clicks the button that `data.selector` matches, once it has been rendered and enabled. Each
// selector is clicked once in a tab, however often this component is mounted.
export default function ({ data }) {
  const clickedSelectors = (window.fintweetClickedSelectors ??= new Set());
  const timer = setInterval(() => {
    const button = document.querySelector(`${data.selector}:enabled`);
    if (button && !clickedSelectors.has(data.selector)) {
      clickedSelectors.add(data.selector);
      button.click();
    }
    if (clickedSelectors.has(data.selector)) clearInterval(timer);
  }, 30);
  return () => clearInterval(timer);
}
