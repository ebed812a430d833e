// Brings a refused form's first error into sight. On a long form it may be far down the page.
document.querySelector("form :is([aria-invalid=true], .errorlist)")?.scrollIntoView({ block: "center" });
